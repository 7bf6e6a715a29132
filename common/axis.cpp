#include "common/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <charconv>
#include <cmath>
#include <map>
#include <vector>

#include "common/limits.hpp"
#include "common/number/float_environment.hpp"

namespace prodstream::detail {
namespace {

/// A linear axis is defined in 64-bit precision. That makes round values come out round: 0.3, not
/// 0.30000000000000004. Stored grids rely on these very roundings.
[[gnu::cold]] double defined_point(const Axis& axis, double before, double after) {
  using Wide = boost::multiprecision::cpp_bin_float_double_extended;
  return ((Wide(axis.low) * after + Wide(axis.high) * before) / (before + after))
      .convert_to<double>();
}

double linear_point(const Axis& axis, std::int64_t index) {
  const auto before = static_cast<double>(index);
  const auto steps = static_cast<double>(axis.count - 1);
  const double after = steps - before;
  const double left = axis.low * after;
  const double right = axis.high * before;
  const double sum = left + right;
  const double part = sum - left;
  const double lost = (left - (sum - part)) + (right - part) + std::fma(axis.low, after, -left) +
                      std::fma(axis.high, before, -right);
  const double point = sum / steps;
  const double rest = std::fma(-point, steps, sum) + lost;
  // The definition's roundings move the sum by less than this, which seldom changes the double.
  const double error_bound = (std::fabs(left) + std::fabs(right)) * 0x1p-62;
  const double least = point + (rest - error_bound) / steps;
  const bool certain = error_bound > 0x1p-900 && least == point + (rest + error_bound) / steps;
  return certain ? least : defined_point(axis, before, after);
}

/// The points of a logarithmic axis, each the product of one power of the ratio for each byte of
/// its index.
class LogAxisPoints {
 public:
  explicit LogAxisPoints(const Axis& axis) {
    Precise start = as_typed(axis.low);
    Precise ratio = exp(log(as_typed(axis.high) / start) / (axis.count - 1));
    for (std::int64_t last = axis.count - 1; last > 0; last >>= 8) {
      std::vector<Power>& powers = levels_.emplace_back();
      Precise power = 1;
      for (; std::ssize(powers) <= std::min<std::int64_t>(last, 255); power *= ratio) {
        Power& entry = powers.emplace_back();
        const Precise fraction = frexp(start * power, &entry.exponent);
        entry.hi = fraction.convert_to<double>();
        entry.lo = (fraction - entry.hi).convert_to<double>();
      }
      start = 1;
      ratio = power;
    }
  }

  [[nodiscard]] double point(std::int64_t index) const {
    Power total = levels_[0][index & 255];
    for (std::size_t level = 1; (index >>= 8) > 0; ++level) {
      const Power& entry = levels_[level][index & 255];
      const double hi = total.hi * entry.hi;
      total = {hi, std::fma(total.hi, entry.hi, -hi) + (total.hi * entry.lo + total.lo * entry.hi),
               total.exponent + entry.exponent};
    }
    return std::ldexp(total.hi + total.lo, total.exponent);
  }

 private:
  using Precise = boost::multiprecision::cpp_bin_float_50;

  /// (hi + lo) * 2^exponent.
  struct Power {
    double hi = 0;
    double lo = 0;
    int exponent = 0;
  };

  /// The short decimal that `end` stands for, if any, so that 0.001 leads to 0.01 and 0.1.
  static Precise as_typed(double end) {
    const std::string text = fmt::format("{:.15g}", end);
    double read = 0;
    std::from_chars(text.data(), text.data() + text.size(), read);
    return read == end ? Precise(text) : Precise(end);
  }

  std::vector<std::vector<Power>> levels_;
};

/// It holds until this thread's next call. Making one takes as long as thousands of points.
const LogAxisPoints& points_of(const Axis& axis) {
  thread_local std::map<std::tuple<double, double, std::int64_t>, LogAxisPoints> cache;
  if (std::ssize(cache) > limits::parameters) cache.clear();
  return cache.try_emplace({axis.low, axis.high, axis.count}, axis).first->second;
}

/// For an axis that keeps each point for `period` states.
[[gnu::noinline]] void fill(const Axis& axis, std::int64_t period, std::int64_t first_state,
                            std::span<double> out) {
  const LogAxisPoints* log_points = axis.logarithmic && axis.count > 2 ? &points_of(axis) : nullptr;
  const std::size_t cycle = period * axis.count;
  const std::size_t fresh = std::min(cycle, out.size());
  std::int64_t index = first_state / period % axis.count;
  std::size_t at = 0;
  for (std::int64_t left = period - first_state % period; at < fresh; left = period) {
    const double point = index == 0                ? axis.low
                         : index == axis.count - 1 ? axis.high
                         : log_points != nullptr   ? log_points->point(index)
                                                   : linear_point(axis, index);
    for (; left > 0 && at < fresh; --left, ++at) out[at] = point;
    if (++index == axis.count) index = 0;
  }
  for (; at < out.size(); ++at) out[at] = out[at - cycle];
}

}  // namespace

double Axis::value(std::int64_t index) const {
  double point = 0;
  grid_column({this, 1}, 0, index, {&point, 1});
  return point;
}

void grid_column(std::span<const Axis> grid, std::size_t axis, std::int64_t first_state,
                 std::span<double> out) {
  const FloatEnvironment environment;
  std::int64_t period = 1;
  for (const Axis& later : grid.subspan(axis + 1)) period *= later.count;
  fill(grid[axis], period, first_state, out);
}

}  // namespace prodstream::detail
