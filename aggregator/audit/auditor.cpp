#include "aggregator/audit/auditor.hpp"

#include <algorithm>
#include <cmath>

#include "aggregator/log/log.hpp"
#include "common/fail.hpp"
#include "common/number/agreement.hpp"

namespace prodstream::detail {
namespace {

// Stored states that a model computes again whatever they cost. A formula's states are cheap.
constexpr std::int64_t stand_ins_of_a_function = 4;
constexpr std::int64_t stand_ins_of_a_formula = 16;

constexpr double double_tolerance = rounding_tolerance(53);
/// Terms may have cancelled, and a stored sum does not tell how large they were.
constexpr double sum_tolerance = 100 * double_tolerance;
/// Nodes of different kinds may share a job.
constexpr double worker_tolerance = 1000 * double_tolerance;

/// However large a logarithm is, it may not move by more than this, or by some hundred last places.
constexpr double harmless_log_change = 1e-3;
constexpr double least_tolerance = 0x1p-44;

/// A function that differs a little by batch in the audited states may do so far more in others.
constexpr double noise_margin = 1000;
constexpr double most_tolerance = 1e-3;

std::string_view advice_for(const StreamPlan& plan) {
  return plan.is_study ? "A study needs the same likelihood, start, bounds and seed on each rank "
                         "and in each run. Give another study its own name"
                       : "If the factors are meant to differ from run to run, say so with the "
                         "option 'random'";
}

}  // namespace

Auditor::Auditor(const StreamPlan& plan, Store* store)
    : plan_(plan),
      store_(store),
      outputs_(plan.info.outputs()),
      survey_(plan.info),
      comparer_(plan.info),
      noise_(outputs_.size()) {}

void Auditor::see_stored(const Chunk& chunk) {
  first_state_ = stored_states_ = chunk.first_state + chunk.states;
  if (store_->has_other_table()) stored_parameters_.add(chunk.parameters);
  if (!plan_.random) survey_.see(chunk);
}

void Auditor::choose(std::int64_t best_state) {
  if (plan_.random || stored_states_ == 0) return;
  for (std::size_t output = 0; output < outputs_.size(); ++output)
    small_sums_.push_back(survey_.small_sum(output));
  if (plan_.scheduled) {
    chosen_ = survey_.of_each_kind(*store_, best_state);
    for (const std::int64_t state : chosen_) {
      store_->read(state, state + 1, [&](const Chunk& chunk) {
        stored_[state] = {chunk.results.begin(), chunk.results.end()};
      });
    }
    first_state_ -= std::min(std::ssize(chosen_),
                             plan_.audited ? stand_ins_of_a_function : stand_ins_of_a_formula);
    return;
  }
  first_state_ = survey_.last_informative(*store_);
  const std::string& name = plan_.info.name;
  if (first_state_ == stored_states_) {
    first_state_ = stored_states_ - 1;
    log::warning("resume",
                 fmt::format("{}: no stored state can tell whether the inputs are still the same, "
                             "since all are 0, infinite or NaN",
                             name),
                 {{"stream", name}});
  } else if (stored_states_ - first_state_ > 16) {
    log::info("resume",
              fmt::format("{}: it goes back to state {} of {} stored, since later ones are 0, NaN "
                          "or too large to show whether the inputs are still the same",
                          name, first_state_, stored_states_),
              {{"stream", name}});
  }
}

void Auditor::instruct(protocol::Opened& opened) const {
  opened.first_state = first_state_;
  opened.stored_states = stored_states_;
  opened.checked_states = chosen_;
  if (stored_states_ > 0 && store_->has_other_table())
    opened.stored_parameters = {stored_parameters_.value()};
}

double Auditor::tolerance(std::size_t output, double of_doubles) const {
  const int bits = comparer_.bits(output);
  return std::max(were_floats(bits) ? rounding_tolerance(bits) : of_doubles,
                  std::min(noise_margin * noise_[output], most_tolerance));
}

void Auditor::refuse_resume(std::string_view what, std::string_view stored,
                            std::string_view computed) const {
  fail(
      "cannot resume stream '{}': {} is stored as {}, but now comes out as {}. Most likely the "
      "data or the code has changed, or a seeded generator starts again at first_state(). Undo "
      "that, or write to another file. {}",
      plan_.info.name, what, stored, computed, advice_for(plan_));
}

void Auditor::compare(std::int64_t state, std::size_t output, const Result& stored,
                      const Result& computed) const {
  const Op op = outputs_[output].op;
  // An HDF5 file holds a sum as a double.
  if (op == Op::sum && std::isinf(stored.mantissa) && stored.mantissa == computed.to_double())
    return;
  double of_doubles = op == Op::sum ? sum_tolerance : double_tolerance;
  // A formula's data is known to be the same.
  if (op != Op::sum && (plan_.audited || !plan_.scheduled) && std::isfinite(stored.log_abs)) {
    of_doubles =
        std::clamp(harmless_log_change / std::fabs(stored.log_abs), least_tolerance, of_doubles);
  }
  const std::int64_t factors = outputs_[output].total_width;
  if (distance(op, factors, stored, computed, small_sums_[output]) <= tolerance(output, of_doubles))
    return;
  refuse_resume(comparer_.name(output, state), comparer_.text(output, stored),
                comparer_.text(output, computed));
}

void Auditor::compare_parameters(const Chunk& stored, const double* computed) const {
  const std::vector<std::string>& names = plan_.info.parameter_names;
  for (std::size_t index = 0; index < stored.parameters.size(); ++index) {
    const double before = stored.parameters[index];
    const double after = computed[index];
    if (before == after || (std::isnan(before) && std::isnan(after)) ||
        std::fabs(before / after - 1) <= sum_tolerance) {
      continue;
    }
    refuse_resume(fmt::format("parameter '{}' of state {}", names[index % names.size()],
                              stored.first_state + index / names.size()),
                  fmt::to_string(before), fmt::to_string(after));
  }
}

void Auditor::compare(const Chunk& chunk) const {
  const std::scoped_lock held(mutex_);
  if (plan_.scheduled) {
    for (std::int64_t index = 0; index < chunk.states; ++index) {
      const std::int64_t state = chosen_[chunk.first_state + index - first_state_];
      for (std::size_t output = 0; output < outputs_.size(); ++output)
        compare(state, output, stored_.at(state)[output], chunk.output(output)[index]);
    }
    return;
  }
  store_->read(chunk.first_state, chunk.first_state + chunk.states, [&](const Chunk& stored) {
    const std::int64_t skipped = stored.first_state - chunk.first_state;
    compare_parameters(stored, chunk.parameters.data() + skipped * plan_.info.carried_parameters());
    for (std::int64_t index = 0; index < stored.states; ++index) {
      for (std::size_t output = 0; output < outputs_.size(); ++output) {
        compare(stored.first_state + index, output, stored.output(output)[index],
                chunk.output(output)[skipped + index]);
      }
    }
  });
}

void Auditor::compare(const FirstFinding& first, int rank, const Finding& finding) {
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (comparer_.distance(output, first.finding, finding) <= tolerance(output, worker_tolerance))
      continue;
    if (unaudited_frames_ && store_ != nullptr) store_->distrust();
    fail(
        "the model is not the same on all workers: {} has other factors on rank {} than on rank {} "
        "({} and {}). Most likely it reads data that differs between the ranks, such as unseeded "
        "random numbers. {}",
        comparer_.name(output, finding.state), first.rank, rank,
        comparer_.text(output, first.finding.outputs[output].result),
        comparer_.text(output, finding.outputs[output].result), advice_for(plan_));
  }
}

void Auditor::receive(int rank, const protocol::Findings& findings) {
  if (findings.sent_wrong_states) {
    if (store_ != nullptr) store_->distrust();
    fail(
        "rank {}: the model mixes the states of a batch: {}. That showed only after other batches "
        "were stored, so this run's states are dropped. Let no state's factors depend on another "
        "state's parameters",
        rank, findings.state_by_state);
  }
  if (!findings.state_by_state.empty() && !std::exchange(told_state_by_state_, true)) {
    log::warning("audit",
                 fmt::format("{}: the model is called for one state at a time, which is slower, "
                             "because {}",
                             plan_.info.name, findings.state_by_state),
                 {{"stream", plan_.info.name}, {"rank", std::int64_t{rank}}});
  }
  const std::scoped_lock held(mutex_);
  for (std::size_t output = 0; output < findings.noise.size(); ++output)
    noise_.at(output) = std::max(noise_.at(output), findings.noise[output]);
  for (const Finding& finding : findings.others) comparer_.see(finding);
  for (const Finding& finding : findings.alone) comparer_.see(finding);
  for (const Finding& finding : findings.alone) {
    audited_.insert(rank);
    const auto [first, is_new] = first_findings_.try_emplace(finding.state, rank, finding);
    if (!is_new) compare(first->second, rank, finding);
    const auto stored = stored_.find(finding.state);
    for (std::size_t output = 0; stored != stored_.end() && output < outputs_.size(); ++output)
      compare(finding.state, output, stored->second[output], finding.outputs[output].result);
  }
}

}  // namespace prodstream::detail
