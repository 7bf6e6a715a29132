#include "worker/rounds/serve_audit.hpp"

#include <algorithm>
#include <cmath>

#include "common/number/agreement.hpp"
#include "common/number/float_environment.hpp"

namespace prodstream::detail {
namespace {

constexpr std::size_t most_samples = 3;
constexpr int most_spoiled_batches = 3;

/// The number in which the workers' parts of a result add up.
double additive(Op op, const Result& result) {
  return op == Op::sum ? result.to_double() : result.log_abs;
}

bool is_usual(Op op, const Result& result) {
  const FloatEnvironment environment;
  return std::isfinite(additive(op, result));
}

bool changed_by_own_part(double before, double own_before, double after, double own_after) {
  const double own_change = std::abs(own_after - own_before);
  const double rest_change = std::abs((after - own_after) - (before - own_before));
  const double own_size = std::abs(own_before) + std::abs(own_after);
  const double rounding = 1e-14 * (own_size + std::abs(before) + std::abs(after));
  const bool has_rest = before != own_before || after != own_after;
  return has_rest && own_change > 1e-9 * own_size + 100 * rounding &&
         rest_change <= 1e-6 * own_change + rounding;
}

}  // namespace

ServeAudit::ServeAudit(const RoundOptions& options, int workers, Evaluate evaluate)
    : workers_(workers), evaluate_(std::move(evaluate)) {
  for (const Output& output : options.outputs) ops_.push_back(output.op.value_or(options.op));
  if (ops_.empty()) ops_.push_back(options.op);
}

bool ServeAudit::due(const Points& points, std::span<const Result> results) {
  if (points.count == 0) return false;
  const bool batch = points.count > 1 && checks_batches_;
  batches_ += batch ? 1 : 0;
  if (++calls_ == next_sampled_call_) {
    next_sampled_call_ *= 4;
    return batch || workers_ > 1;
  }
  if (!batch) return false;
  // One impossible point may have spoiled all the others.
  const auto usual = [&](const Result& result) { return is_usual(ops_.front(), result); };
  return batches_ == 1 || (std::ranges::none_of(results.first(points.count), usual) &&
                           ++spoiled_batches_ <= most_spoiled_batches);
}

ServeAudit::Finding ServeAudit::check(const Points& points, std::span<const Result> results) {
  if (points.count == 1 || !checks_batches_) {
    keep(evaluate_(points[0], points.count == 1));
    return Finding::sound;
  }
  const bool all_checked = ++batches_checked_ == batches_;
  for (const std::int64_t index : {points.count - 1, std::int64_t{0}}) {
    const Sample sample = evaluate_(points[index], false);
    keep(sample);
    const std::vector<double> by_output = excess(sample, results, index);
    if (std::ranges::max(by_output) <= 1) continue;
    checks_batches_ = false;
    const bool random =
        std::ranges::max(excess(evaluate_(points[index], false), sample.results, 0)) > 1;
    if (random) return Finding::sound;
    // Only a large difference proves harm: sums that cancel differ much by their last digits alone.
    const bool spoiled = !is_usual(ops_.front(), results[index]) && spoiled_batches_ <= 1;
    return all_checked || spoiled || by_output.front() < 100 ? Finding::mixes
                                                             : Finding::mixed_all_along;
  }
  return Finding::sound;
}

std::vector<double> ServeAudit::excess(const Sample& sample, std::span<const Result> results,
                                       std::int64_t index) const {
  const FloatEnvironment environment;
  const std::size_t count = results.size() / ops_.size();
  std::vector<double> by_output;
  for (std::size_t output = 0; output < ops_.size(); ++output) {
    const std::span of_output = results.subspan(output * count, count);
    Result largest = sample.own_results[output];
    for (const Result& result : of_output) {
      if (std::isfinite(result.log_abs) && !(result.log_abs <= largest.log_abs)) largest = result;
    }
    by_output.push_back(distance(ops_[output],
                                 std::max<std::int64_t>(sample.own_factors, 1) * workers_,
                                 sample.results[output], of_output[index], largest) /
                        batch_tolerance(sample.bits));
  }
  return by_output;
}

void ServeAudit::keep(const Sample& sample) {
  if (!is_usual(ops_.front(), sample.results.front())) return;
  if (samples_.size() == most_samples) samples_.erase(samples_.begin() + 1);
  samples_.push_back(sample);
}

bool ServeAudit::changed_on_first_worker() {
  for (const Sample& before : samples_) {
    const Sample after = evaluate_(before.point, false);
    const FloatEnvironment environment;
    for (std::size_t output = 0; output < ops_.size(); ++output) {
      const auto value = [&](const std::vector<Result>& results) {
        return additive(ops_[output], results[output]);
      };
      if (changed_by_own_part(value(before.results), value(before.own_results),
                              value(after.results), value(after.own_results))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace prodstream::detail
