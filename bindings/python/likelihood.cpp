// What prodstream/_fitting/objective.py calls. Python keeps the data's columns alive.

#include <cmath>

#include "bindings/c/boundary.hpp"
#include "bindings/python/formula.hpp"
#include "common/fail.hpp"
#include "models/likelihood/fit/fit.hpp"
#include "models/likelihood/serving.hpp"
#include "worker/rounds/rounds.hpp"

namespace prodstream::detail::python {

using namespace likelihood;
using SharedObjective = std::shared_ptr<const Objective>;

struct FoundMaximum {
  Maximum maximum;
  std::string table;
};

namespace {

/// A core takes under a second for so many rows, and a GPU about a millisecond.
constexpr std::int64_t rows_between_polls = 1 << 26;
/// What a point costs beside its rows, if it has an integral.
constexpr std::int64_t rows_worth_a_point = 2048;

Data data_of(const double* const* columns, const std::int64_t* lengths, int count) {
  Data data;
  for (int index = 0; index < count; ++index)
    data.columns.emplace_back(columns[index], lengths[index]);
  return data;
}

Indexes free_parameters(const Objective& objective, const bool* fixed) {
  Indexes free;
  for (std::size_t index = 0; index < objective.parameters().size(); ++index) {
    if (!fixed[index]) free.push_back(index);
  }
  return free;
}

Poll poll_of(int (*may_go_on)()) {
  return [=] {
    if (may_go_on() == 0) fail("the fit was interrupted");
  };
}

}  // namespace

extern "C" {

/// `ranges` has each parameter's start and bounds. A column's number of -1 stands for none.
/// `job` may be null.
PRODSTREAM_API prodstream_status prodstream_python_objective_make(
    const RecordedFormula* recorded, const char* const* names, const double* ranges, int parameters,
    const double* const* columns, const std::int64_t* lengths, int column_count, int count_column,
    int weight_column, const char* device, int threads, prodstream_job* job,
    SharedObjective** made) {
  return c::guarded([&] {
    Density density{recorded->formula};
    density.formula.parameters = parameters;
    if (count_column >= 0) density.count_column = count_column;
    if (weight_column >= 0) density.weight_column = weight_column;
    std::vector<Parameter> all;
    for (int index = 0; index < parameters; ++index, ranges += 3)
      all.push_back({names[index], ranges[0], {ranges[1], ranges[2]}});
    Data data = data_of(columns, lengths, column_count);
    if (job != nullptr) data.job = &Rounds::of(job->job);
    *made = new SharedObjective(std::make_shared<Objective>(
        std::move(density), std::move(data),
        DeviceOptions(device, threads, recorded->compiler_folders), std::move(all)));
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
/// `may_go_on` is called between batches of points, and may be null if there is one point.
PRODSTREAM_API prodstream_status
prodstream_python_objective_evaluate(const SharedObjective* shared, int depth, const double* points,
                                     std::int64_t numbers, int (*may_go_on)(), double* out) {
  return c::guarded([&] {
    const Objective& objective = **shared;
    const std::int64_t batch = std::ssize(objective.parameters()) *
                               (1 + rows_between_polls / (objective.rows() + rows_worth_a_point));
    for (std::int64_t first = 0; first < numbers; first += batch) {
      if (first > 0) poll_of(may_go_on)();
      const std::span some(points + first, std::min(batch, numbers - first));
      for (const Evaluation& at : objective.evaluate_each(static_cast<Depth>(depth), some)) {
        *out++ = at.value;
        *out++ = at.remainder;
        out = std::ranges::copy(at.gradient, out).out;
        out = std::ranges::copy(at.matrix.elements, out).out;
      }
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
    Maximum maximum = fit(**objective, free_parameters(**objective, fixed), {start, start + size},
                          poll_of(may_go_on));
    *out++ = maximum.converged ? 1 : 0;
    *out++ = maximum.best.at.value;
    std::ranges::copy(maximum.covariance.elements, std::ranges::copy(maximum.best.point, out).out);
    std::string table = table_of(maximum);
    *found = new FoundMaximum{std::move(maximum), std::move(table)};
  });
}

/// Many fits, each from its own start. With `numbers` they are those of a bootstrap. With
/// `lengths`, which has a row for each fit, they take each term's rows in turn.
///
/// Writes a row for each fit whose start is possible: whether it converged, ln L, the point and the
/// errors.
PRODSTREAM_API prodstream_status prodstream_python_objective_fit_each(
    const SharedObjective* shared, std::int64_t count, const double* starts, const bool* fixed,
    const double* anchor, const std::int64_t* numbers, std::uint64_t seed,
    const std::int64_t* lengths, int (*may_go_on)(), double* out) {
  return c::guarded([&] {
    const Objective& objective = **shared;
    const std::size_t size = objective.parameters().size();
    std::vector<Refit> refits;
    RowChoices sample = lengths != nullptr ? RowChoices(objective.terms()) : objective.sample();
    for (std::int64_t index = 0; index < count; ++index, starts += size) {
      if (numbers != nullptr) sample = objective.drawn(seed, numbers[index]);
      for (std::size_t term = 0; lengths != nullptr && term < sample.size(); ++term)
        sample[term] = {sample[term].first + sample[term].count, *lengths++};
      refits.push_back({{starts, starts + size}, sample});
      if (anchor != nullptr) refits.back().anchor.assign(anchor, anchor + size);
    }
    std::vector<std::optional<Maximum>> maxima =
        fit_each(objective, free_parameters(objective, fixed), refits, poll_of(may_go_on));
    const auto write = [&](std::size_t index) {
      const std::optional<Maximum> maximum = std::move(maxima[index]);
      if (!maximum) return;
      double* row = out + index * (2 + 2 * size);
      *row++ = maximum->converged ? 1 : 0;
      *row++ = maximum->best.at.value;
      row = std::ranges::copy(maximum->best.point, row).out;
      for (std::size_t i = 0; i < size; ++i) row[i] = std::sqrt(maximum->covariance(i, i));
    };
    objective.term(0).cores().for_each(count, write, 16);
  });
}

/// Gives a Serving only to the first worker. The others return when that one stops.
PRODSTREAM_API prodstream_status prodstream_python_objective_serve(prodstream_job* job,
                                                                   const SharedObjective* objective,
                                                                   Serving** serving) {
  return c::guarded([&] { *serving = Serving::start(Rounds::of(job->job), *objective).release(); });
}

PRODSTREAM_API prodstream_status prodstream_python_serving_stop(Serving* serving) {
  return c::guarded([&] { serving->stop(); });
}

PRODSTREAM_API void prodstream_python_serving_free(Serving* serving) { delete serving; }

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
