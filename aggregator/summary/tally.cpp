#include "aggregator/summary/tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/number/rounding.hpp"

namespace prodstream::detail {

void Tally::add(const Chunk& chunk) {
  const std::span<const Result> results = chunk.output(0);
  kernels::Survey found = kernels::survey(results, total_);
  summary_.zeros += found.zeros;
  for (std::int64_t index = 0; found.has_others && index < chunk.states; ++index) {
    const Result& result = results[index];
    if (std::isnan(result.mantissa)) {
      ++summary_.nans;
    } else if (std::isinf(result.mantissa) ||
               (result.mantissa == 0 && result.log_abs != -HUGE_VAL)) {
      if (result.log_abs == HUGE_VAL) ++summary_.infinities;
      summary_.total = summary_.total + result;
      if (kernels::comes_before(results, index, found.best)) found.best = index;
    }
  }
  if (info_.op == Op::product && negative_state_ < 0) find_negative(chunk);
  summary_.states += chunk.states;
  if (found.best >= 0 && (summary_.best_state < 0 || results[found.best] > summary_.best)) {
    keep_best(chunk, found.best);
  }
}

void Tally::find_negative(const Chunk& chunk) {
  const std::span<const Result> results = chunk.output(0);
  std::int64_t signs = 0;
#pragma GCC unroll 8
  for (const Result& result : results) signs |= std::bit_cast<std::int64_t>(result.mantissa);
  if (signs >= 0) return;
  const auto found =
      std::ranges::find_if(results, [](const Result& result) { return result.mantissa < 0; });
  if (found != results.end()) negative_state_ = chunk.first_state + (found - results.begin());
}

void Tally::keep_best(const Chunk& chunk, std::int64_t index) {
  const Result& best = chunk.results[index];
  const bool derived =
      info_.op != Op::log_product && best.mantissa != 0 && std::isfinite(best.mantissa);
  summary_.best = derived ? normalised_result(best.mantissa, best.exponent) : best;
  summary_.best_state = chunk.first_state + index;
  const std::int64_t count = info_.carried_parameters();
  const auto carried = chunk.parameters.subspan(index * count, count);
  std::vector<double> scratch;
  const auto parameters =
      parameters_of(info_, {summary_.best_state, 1, {&summary_.best, 1}, carried}, scratch);
  summary_.best_parameters.assign(parameters.begin(), parameters.end());
}

Summary Tally::summary() const {
  Summary summary = summary_;
  summary.total = summary.total + total_.value();
  return summary;
}

}  // namespace prodstream::detail
