#include "models/formula/gpu/source.hpp"

#include <fmt/ranges.h>

#include "models/formula/gpu/statements.hpp"
#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {
namespace {

/// A costlier factor has enough work for one thread without a tile, and would compile for long.
constexpr int most_fast_cost = 1200;

Layout choose_layout(const Plan& plan, std::int64_t states, std::int64_t rows) {
  const int cost = plan.factor.cost;
  // Branches gain nothing from a long tile, and take long to compile.
  const bool branches = std::ranges::any_of(plan.factor.steps, [&](const Step& step) {
    return step.branch >= 0 && step.node != Step::opens_branch && step.side == 0 &&
           plan.graph[step.node].operation == Operation::select;
  });
  const int tile = cost > 200 ? 2 : cost > 80 || branches ? 4 : 8;
  const bool regression = plan.coefficients > 0 && cost <= 200;
  const Layout many = regression ? matrix_layout : Layout{1, 1, tile, tile};
  // That layout would leave half of the threads without a state of their own.
  if (2 * states > many.warp_states() || rows < slab_rows) return many;
  // A regression's states share the loads of its many columns.
  return regression ? Layout{warp_threads, 2, 2, 8} : Layout{warp_threads, 1, 2, tile};
}

std::string assignments(const Statements& statements, const Program& program,
                        std::string_view index = "") {
  std::string text;
  for (std::size_t output = 0; output < program.outputs.size(); ++output) {
    text +=
        fmt::format("out{}[{}] = {}; ", index, output, statements.value(program.outputs[output]));
  }
  return text;
}

/// The body of a function of `parameters` and `integrals`.
std::string state_body(const Plan& plan, const Program& program) {
  const Statements statements = Statements::full_range(plan.graph, program, [&](const Step& step) {
    const Node& node = plan.graph[step.node];
    return node.operation == Operation::parameter
               ? fmt::format("__ldg(parameters + {})", node.index())
               : fmt::format("integrals[{}]", plan.integral_number(step.node));
  });
  return statements.text() + assignments(statements, program);
}

std::string integrals_body(const Plan& plan) {
  std::string text;
  for (const Plan::Integral& integral : plan.integrals) {
    const Program& program = integral.integrand;
    const Statements integrand = Statements::full_range(plan.graph, program, [&](const Step& step) {
      const std::size_t place = place_in(program.uniform, step.node);
      return place < program.uniform.size() ? fmt::format("out[{}]", place) : "x";
    });
    text += fmt::format(
        "{{\ndouble out[{0}];\n{{\n{1}\n}}\n"
        "integrals[{2}] = integrate(out + {3}, {0} - {3}, [&](double x) {{\n{4}return "
        "{5};\n}});\n}}\n",
        integral.setup.outputs.size(), state_body(plan, integral.setup),
        plan.integral_number(integral.node), program.uniform.size(), integrand.text(),
        integrand.value(program.outputs[0]));
  }
  return text;
}

std::string factor_body(const Plan& plan) {
  const Statements statements =
      Statements::full_range(plan.graph, plan.factor, [&](const Step& step) {
        if (plan.graph[step.node].operation == Operation::predictor)
          return std::string("predictor");
        if (plan.graph[step.node].is_once_a_state())
          return fmt::format("state[{}]", place_in(plan.factor.uniform, step.node));
        return fmt::format("__ldg(row + {} * plane_stride)", place_in(plan.planes, step.node));
      });
  return statements.text() + assignments(statements, plan.factor);
}

/// The same plan, in which a side that none of these rows takes is a rare one. A fast path without
/// it has no branch, and needs fewer registers.
Plan with_untaken_sides_rare(Plan plan, const Rows& rows) {
  const Recording recording(plan.graph);
  Rewriter rewrite([&](Real value) {
    const Node& node = node_of(value);
    if (node.operation != Operation::select ||
        node.dependence != (Dependence::row | Dependence::state))
      return value;
    const std::size_t plane = place_in(plan.planes, node.operands[0]);
    if (plane == plan.planes.size()) return value;
    const std::vector<Real> operands = operands_of(value);
    const std::int64_t noes = std::count(rows.planes[plane], rows.planes[plane] + rows.count, 0);
    if (noes == rows.count) return usually(operands[0], 1, operands[2], operands[1]);
    return noes == 0 ? usually((operands[0] == 0).truth, 1, operands[1], operands[2]) : value;
  });
  for (NodeId& output : plan.factor.outputs) output = id_of(rewrite(value_of(output)));
  return plan;
}

std::string tile_body(const Plan& plan) {
  const Program program = schedule(
      plan.graph, plan.factor.outputs, [&](NodeId id) { return plan.role_in_factor(id); },
      RareSides::left_out);
  // The fold itself refuses an exponent that is NaN or larger than 2^51.
  std::set<NodeId> checked_later;
  for (const Plan::Output& output : plan.outputs) {
    if (output.base == Base::none) continue;
    const NodeId exponent = plan.factor.outputs[output.mantissa + 1];
    const std::optional<Choice> choice = choice_of(plan.graph, exponent);
    if (choice && choice->test == choice->inside && choice->limit > 0x1p52)
      checked_later.insert(choice->test);
  }
  const auto input = [&](const Step& step) {
    const Node& node = plan.graph[step.node];
    if (node.operation == Operation::predictor) return std::string("predictors[i]");
    if (node.is_once_a_state()) {
      return fmt::format("states[i % layout.thread_states][{}]",
                         place_in(plan.factor.uniform, step.node));
    }
    return fmt::format("{}<layout>(row + {} * plane_stride, i)",
                       step.side == 0 ? "load_with_neighbour" : "load_alone",
                       place_in(plan.planes, step.node));
  };
  const Statements statements = Statements::fast(plan.graph, program, input, checked_later);
  return fmt::format("{}PRODSTREAM_EACH {{ {}}}", statements.text(),
                     assignments(statements, program, "[i]"));
}

std::string fold_types(const Plan& plan) {
  std::vector<std::string> types;
  for (std::size_t index = 0; index < plan.outputs.size(); ++index) {
    const Plan::Output& output = plan.outputs[index];
    const std::string fold = output.op != Op::product ? "SumFold"
                                                      : fmt::format("ProductFold<Base{{{}}}>",
                                                                    static_cast<int>(output.base));
    types.push_back(fmt::format("OutputFold<{}, {}, {}, {}>", fold, index, output.mantissa,
                                output.has_prior ? plan.prior_of(index) : -1));
  }
  return fmt::to_string(fmt::join(types, ", "));
}

/// device/kernels.cuh says what each member is for.
constexpr std::string_view frame = R"(#include "models/formula/gpu/device/prelude.cuh"
namespace prodstream::detail::formula::generated {{
constexpr Layout layout{{{lanes}, {thread_states}, {run}, {tile}}};
constexpr int group_rows = {group_rows}, tiles_unrolled = {tiles_unrolled};
constexpr bool has_fast_path = {has_fast_path};
constexpr int parameter_count = {parameters}, coefficients = {coefficients}, planes = {planes};
constexpr int integral_count = {integrals}, state_values = {state_values};
constexpr int factor_values = {factor_values};
{polynomials}using Folds = FoldList<{folds}>;
template <class Integrate>
__forceinline__ void compute_integrals(const double* parameters, double* integrals,
                                       Integrate integrate) {{
{integrals_body}}}
__noinline__ void compute_state(const double* parameters, const double* integrals, double* out) {{
{state_body}
}}
__forceinline__ void compute_factor(const double* state, const double* row, double predictor,
                                    double* out) {{
{factor_body}
}}
__forceinline__ void compute_tile(const double (*states)[state_values], const double* row,
                                  const double* predictors, double (*out)[factor_values],
                                  bool& out_of_range) {{
{tile_body}
}}
}}
#include "models/formula/gpu/device/kernels.cuh"
)";

}  // namespace

GpuProgram write_gpu_program(const Plan& plan, std::int64_t states, const Rows& rows) {
  GpuProgram program{.parameters = plan.parameters,
                     .integrals = static_cast<int>(plan.integrals.size()),
                     .layout = choose_layout(plan, states, rows.count),
                     .group_rows = 32};
  for (const Plan::Output& output : plan.outputs) {
    program.ops.push_back(output.op);
    // Plain factors may be far from 1, so fewer of them stay in range.
    if (output.op == Op::product && output.base == Base::none) program.group_rows = 16;
  }
  const Layout& layout = program.layout;
  const int cost = plan.factor.cost;
  const bool fast = cost <= most_fast_cost;
  const bool long_groups = plan.outputs[0].base != Base::none && layout.thread_states == 1;
  const int unrolled = cost > 40 || layout == matrix_layout ? 1 : long_groups ? 4 : 2;
  using fmt::arg;
  program.source = fmt::format(
      fmt::runtime(frame), arg("lanes", layout.lanes), arg("thread_states", layout.thread_states),
      arg("run", layout.run), arg("tile", layout.tile), arg("group_rows", program.group_rows),
      arg("tiles_unrolled", unrolled), arg("has_fast_path", fast),
      arg("parameters", plan.parameters), arg("coefficients", plan.coefficients),
      arg("planes", plan.planes.size()), arg("integrals", program.integrals),
      arg("state_values", plan.state.outputs.size()),
      arg("factor_values", plan.factor.outputs.size()),
      arg("polynomials", declare_polynomials(plan.graph)), arg("folds", fold_types(plan)),
      arg("integrals_body", integrals_body(plan)), arg("state_body", state_body(plan, plan.state)),
      arg("factor_body", factor_body(plan)),
      arg("tile_body", fast ? tile_body(with_untaken_sides_rare(plan, rows)) : ""));
  if (program.integrals > 0)
    program.integrals_source = "#define PRODSTREAM_INTEGRALS\n" + program.source;
  return program;
}

}  // namespace prodstream::detail::formula
