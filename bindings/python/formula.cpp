// The graph that prodstream/_formula/graph.py records into.

#include "bindings/python/formula.hpp"

#include "bindings/c/boundary.hpp"
#include "models/formula/cpu/state_values.hpp"
#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::python {

using namespace formula;

extern "C" {

PRODSTREAM_API prodstream_status prodstream_python_formula_make(RecordedFormula** made) {
  return c::guarded([&] { *made = new RecordedFormula(); });
}

PRODSTREAM_API void prodstream_python_formula_set_poll(RecordedFormula* recorded,
                                                       int (*may_go_on)()) {
  recorded->may_go_on = may_go_on;
}

PRODSTREAM_API void prodstream_python_formula_free(RecordedFormula* recorded) { delete recorded; }

PRODSTREAM_API prodstream_status
prodstream_python_formula_add_compiler_folder(RecordedFormula* recorded, const char* folder) {
  return c::guarded([&] { recorded->compiler_folders.emplace_back(folder); });
}

PRODSTREAM_API prodstream_status prodstream_python_formula_add_node(RecordedFormula* recorded,
                                                                    const char* name,
                                                                    const NodeId* operands,
                                                                    int count, double number,
                                                                    NodeId* added) {
  return c::guarded([&] {
    const std::optional<Operation> operation = operation_named(name);
    if (!operation || count < traits_of(*operation).arity)
      fail("a formula has no '{}' of {} operands", name, count);
    Recording recording(recorded->formula.graph, most_recorded_nodes);
    std::vector<Real> values(count);
    std::transform(operands, operands + count, values.begin(), value_of);
    *added = id_of(recording.add(*operation, values, number));
  });
}

/// A node of -1 stands for none.
PRODSTREAM_API prodstream_status prodstream_python_formula_add_output(RecordedFormula* recorded,
                                                                      const char* name,
                                                                      prodstream_op op,
                                                                      NodeId factor, NodeId prior) {
  return c::guarded([&] {
    const auto unless_none = [](NodeId id) { return id >= 0 ? std::optional(id) : std::nullopt; };
    recorded->formula.outputs.push_back({.op = c::enumerator(op, Op::sum, "op"),
                                         .factor = unless_none(factor),
                                         .prior = unless_none(prior)});
    recorded->output_names.emplace_back(name);
  });
}

/// Computes a node that reads no data, for parameters that are given state by state.
PRODSTREAM_API prodstream_status prodstream_python_formula_evaluate(
    const RecordedFormula* recorded, NodeId node, const double* parameters, int parameter_count,
    std::int64_t states, double* out, int* converged) {
  return c::guarded([&] {
    const Plan plan =
        make_plan({recorded->formula.graph, parameter_count, {{.op = Op::sum, .prior = node}}});
    const FloatEnvironment environment;
    StateValues values(plan);
    *converged = 1;
    for (std::int64_t first = 0; first < states; first += block_size) {
      const std::int64_t count = std::min<std::int64_t>(block_size, states - first);
      if (values.compute(parameters + first * parameter_count, count)) *converged = 0;
      std::copy_n(values[plan.prior_of(0)], count, out + first);
    }
  });
}
}

}  // namespace prodstream::detail::python
