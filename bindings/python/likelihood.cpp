// What prodstream/_fitting/objective.py calls. Python keeps the data's columns alive.

#include <cmath>

#include "bindings/c/boundary.hpp"
#include "bindings/python/formula.hpp"
#include "common/fail.hpp"
#include "models/likelihood/fit.hpp"

namespace prodstream::detail::python {

using namespace likelihood;
using SharedObjective = std::shared_ptr<const Objective>;

struct FoundMaximum {
  Maximum maximum;
  std::string table;
};

namespace {

Data data_of(const double* const* columns, const std::int64_t* lengths, int count) {
  Data data;
  for (int index = 0; index < count; ++index)
    data.columns.emplace_back(columns[index], lengths[index]);
  return data;
}

std::function<void()> poll_of(int (*may_go_on)()) {
  return [=] {
    if (may_go_on() == 0) fail("the fit was interrupted");
  };
}

}  // namespace

extern "C" {

/// `ranges` has each parameter's start and bounds. A column's number of -1 stands for none.
PRODSTREAM_API prodstream_status prodstream_python_objective_make(
    const RecordedFormula* recorded, const char* const* names, const double* ranges, int parameters,
    const double* const* columns, const std::int64_t* lengths, int column_count, int count_column,
    int weight_column, const char* device, int threads, SharedObjective** made) {
  return c::guarded([&] {
    Density density{recorded->formula};
    density.formula.parameters = parameters;
    if (count_column >= 0) density.count_column = count_column;
    if (weight_column >= 0) density.weight_column = weight_column;
    std::vector<Parameter> all;
    for (int index = 0; index < parameters; ++index, ranges += 3)
      all.push_back({names[index], ranges[0], {ranges[1], ranges[2]}});
    *made = new SharedObjective(std::make_shared<Objective>(
        std::move(density), data_of(columns, lengths, column_count),
        Placement{device, threads, recorded->compiler_folders}, std::move(all)));
  });
}

PRODSTREAM_API prodstream_status prodstream_python_objective_add(const SharedObjective* a,
                                                                 const SharedObjective* b,
                                                                 SharedObjective** made) {
  return c::guarded([&] { *made = new SharedObjective(std::make_shared<Objective>(**a, **b)); });
}

PRODSTREAM_API void prodstream_python_objective_free(SharedObjective* objective) {
  delete objective;
}

PRODSTREAM_API void prodstream_python_objective_ranges(const SharedObjective* objective,
                                                       double* ranges) {
  for (const auto& [name, start, bounds] : (*objective)->parameters())
    ranges = std::ranges::copy(std::array{start, bounds.low, bounds.high}, ranges).out;
}

PRODSTREAM_API prodstream_status prodstream_python_objective_replace_data(
    const SharedObjective* objective, int term, const double* const* columns,
    const std::int64_t* lengths, int count) {
  return c::guarded(
      [&] { (*objective)->term(term).replace_data(data_of(columns, lengths, count)); });
}

/// Writes, for each point: ln L, its remainder, and the gradient and Hessian that the depth has.
PRODSTREAM_API prodstream_status
prodstream_python_objective_evaluate(const SharedObjective* objective, int depth,
                                     const double* points, std::int64_t numbers, double* out) {
  return c::guarded([&] {
    for (const Evaluation& at :
         (*objective)->evaluate_each(static_cast<Depth>(depth), std::span(points, numbers))) {
      *out++ = at.value;
      *out++ = at.remainder;
      out = std::ranges::copy(at.gradient, out).out;
      out = std::ranges::copy(at.matrix.elements, out).out;
    }
  });
}

/// Writes whether it converged, ln L, the point and the covariance.
PRODSTREAM_API prodstream_status prodstream_python_objective_fit(const SharedObjective* objective,
                                                                 const double* start,
                                                                 const bool* fixed,
                                                                 int (*may_go_on)(), double* out,
                                                                 FoundMaximum** found) {
  return c::guarded([&] {
    const std::size_t size = (*objective)->parameters().size();
    Indexes free;
    for (std::size_t index = 0; index < size; ++index) {
      if (!fixed[index]) free.push_back(index);
    }
    Maximum maximum = fit(*objective, free, {start, start + size}, poll_of(may_go_on));
    *out++ = maximum.converged ? 1 : 0;
    *out++ = maximum.summit.at.value;
    std::ranges::copy(maximum.covariance.elements,
                      std::ranges::copy(maximum.summit.point, out).out);
    std::string table = table_of(maximum);
    *found = new FoundMaximum{std::move(maximum), std::move(table)};
  });
}

PRODSTREAM_API void prodstream_python_maximum_free(FoundMaximum* found) { delete found; }

PRODSTREAM_API const char* prodstream_python_maximum_message(const FoundMaximum* found) {
  return found->maximum.message.c_str();
}

PRODSTREAM_API const char* prodstream_python_maximum_table(const FoundMaximum* found) {
  return found->table.c_str();
}

/// `level` may be null.
PRODSTREAM_API prodstream_status prodstream_python_maximum_interval(const FoundMaximum* found,
                                                                    int parameter,
                                                                    const double* level,
                                                                    int (*may_go_on)(),
                                                                    Bounds* out) {
  return c::guarded([&] {
    *out = interval(found->maximum, parameter,
                    level != nullptr ? std::optional(*level) : std::nullopt, poll_of(may_go_on));
  });
}
}

}  // namespace prodstream::detail::python
