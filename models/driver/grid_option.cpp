#include "models/driver/grid_option.hpp"

#include <algorithm>
#include <cmath>

#include "common/fail.hpp"
#include "common/limits.hpp"
#include "models/table/text.hpp"

namespace prodstream::detail {

GridAxis parse_grid(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  const std::string name(table::trim(text.substr(0, equals)));
  std::vector<std::string> parts = table::split_at(text.substr(equals + 1), ":");
  const bool logarithmic = parts.size() == 4 && table::folded(parts[3]) == "log";
  if (logarithmic) parts.pop_back();
  if (equals == std::string_view::npos || name.empty() ||
      (parts.size() != 1 && parts.size() != 3)) {
    fail("--grid '{}' is neither NAME=LO:HI:N, NAME=LO:HI:N:log nor NAME=VALUE", text);
  }
  std::vector<double> numbers;
  for (const std::string& part : parts) {
    const std::optional<double> number = table::parse_number(part);
    if (!number || !std::isfinite(*number)) {
      fail("--grid '{}': '{}' is not a finite number with a decimal point", text, part);
    }
    if (table::is_rounded_integer(*number, part))
      fail("--grid '{}': no double holds the integer {}", text, part);
    numbers.push_back(*number);
  }
  if (parts.size() == 1) return {name, numbers[0], numbers[0]};
  const double count =
      numbers[2] == std::floor(numbers[2]) ? std::clamp(numbers[2], 0.0, 0x1p62) : 0;
  GridAxis axis{name, numbers[0], numbers[1], static_cast<std::int64_t>(count), logarithmic};
  axis_of(axis);
  return axis;
}

Axis axis_of(const GridAxis& given) {
  const auto& [name, low, high, count, logarithmic] = given;
  if (count < 1 || count > limits::states) {
    fail("the grid of '{}': N is the number of points, a whole number from 1 to {}", name,
         limits::states);
  }
  if (count == 1 && low != high)
    fail("the grid of '{0}': one point cannot include both ends; write {0}=VALUE", name);
  if (logarithmic && std::min(low, high) <= 0 && std::max(low, high) >= 0) {
    fail(
        "the grid of '{}' is logarithmic, so it cannot reach or cross 0; give its ends, not their "
        "logarithms",
        name);
  }
  return {low, high, count, logarithmic};
}

}  // namespace prodstream::detail
