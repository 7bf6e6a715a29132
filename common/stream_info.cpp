#include "common/stream_info.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

std::string describe_parameters(const StreamInfo& info) {
  std::vector<std::string> parts = info.parameter_names;
  for (std::size_t i = 0; i < std::min(info.grid.size(), parts.size()); ++i) {
    const Axis& axis = info.grid[i];
    parts[i] += axis.count == 1 ? fmt::format("={}", axis.low)
                                : fmt::format("={}:{}:{}", axis.low, axis.high, axis.count);
    if (axis.logarithmic) parts[i] += ":log";
  }
  return fmt::format("'{}'", fmt::join(parts, " "));
}

std::string describe_outputs(const StreamInfo& info) {
  std::vector<std::string> parts;
  parts.reserve(info.named_outputs.size());
  for (const OutputInfo& output : info.named_outputs) {
    parts.push_back(
        fmt::format("'{}' ({} of {})", output.name, name_of(output.op), output.total_width));
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

void require_op(Op op) {
  if (op < Op::product || op > Op::sum) fail("the operation is not one of Op's values");
}

void require_distinct_names(std::string_view kind, const std::vector<std::string>& names,
                            std::int64_t limit) {
  if (std::ssize(names) > limit)
    fail("there are {} {}s; the limit is {}", names.size(), kind, limit);
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty() || name.find('\0') != std::string::npos) {
      fail("the name of {} {} is empty, or holds a zero byte", kind, seen.size() + 1);
    }
    if (!seen.insert(name).second) fail("two {}s have the name '{:.200}'", kind, name);
  }
}

void validate_outputs(const StreamInfo& info) {
  std::vector<std::string> names;
  for (const OutputInfo& output : info.named_outputs) {
    require_op(output.op);
    if (printable(output.name) != output.name || std::ssize(output.name) > limits::name_bytes) {
      fail("the output name '{:.200}' must have 1 to {} bytes, and no control character",
           output.name, limits::name_bytes);
    }
    names.push_back(output.name);
  }
  require_distinct_names("output", names, limits::outputs);
}

void validate_grid(const StreamInfo& info) {
  double size = 1;
  for (const Axis& axis : info.grid) {
    size *= static_cast<double>(std::max<std::int64_t>(axis.count, 0));
    if (!std::isfinite(axis.low) || !std::isfinite(axis.high))
      fail("an axis must have finite ends");
    if (axis.logarithmic && std::min(axis.low, axis.high) <= 0 &&
        std::max(axis.low, axis.high) >= 0) {
      fail("a logarithmic axis cannot reach or cross 0, as one from {} to {} does", axis.low,
           axis.high);
    }
  }
  if (size < 1 || size != static_cast<double>(info.states) ||
      info.grid.size() != info.parameter_names.size()) {
    fail("the grid does not match the stream's states and parameters");
  }
}

/// Whether the axis begins with the points of `stored`, but for the last digit of typed ends.
bool continues(const Axis& axis, const Axis& stored) {
  if (axis.count <= stored.count || axis.low != stored.low) return false;
  if (stored.count == 1) return true;
  const double size = std::max(std::fabs(stored.high), axis.logarithmic ? 0 : std::fabs(axis.low));
  return (stored.count == 2 || axis.logarithmic == stored.logarithmic) &&
         std::fabs(axis.value(stored.count - 1) - stored.high) <= 0x1p-50 * size;
}

}  // namespace

bool same_but_for_states(StreamInfo first, const StreamInfo& second) {
  first.states = second.states;
  if (first.grid.size() == second.grid.size()) first.grid = second.grid;
  if (first.state_table.empty() == second.state_table.empty())
    first.state_table = second.state_table;
  return first == second;
}

bool can_extend(const StreamInfo& longer, const StreamInfo& stored) {
  if (longer.states <= stored.states || !same_but_for_states(longer, stored)) return false;
  // Only the slowest axis that varies can grow, or one before it.
  const auto [axis, old] = std::ranges::mismatch(longer.grid, stored.grid);
  if (axis == longer.grid.end()) return true;
  if (!continues(*axis, *old) || !std::equal(axis + 1, longer.grid.end(), old + 1)) return false;
  return std::all_of(longer.grid.begin(), axis, [](const Axis& each) { return each.count == 1; });
}

void ParameterDigest::add(std::span<const double> values) {
  for (const double value : values) {
    // A file need not keep the sign of a zero, or the bits of a NaN.
    const auto bits = std::isnan(value) ? 1 : value == 0 ? 0 : std::bit_cast<std::uint64_t>(value);
    value_ = (std::rotl(value_, 23) ^ bits) * 0x9e3779b97f4a7c15 + 1;
  }
}

std::vector<Difference> differences(const StreamInfo& first, const StreamInfo& second) {
  std::vector<Difference> found;
  const auto compare = [&](const char* what, auto describe) {
    if (describe(first) != describe(second)) {
      found.push_back({what, describe(first), describe(second)});
    }
  };
  const auto quoted = [](std::string StreamInfo::* member) {
    return [member](const StreamInfo& info) { return fmt::format("'{}'", info.*member); };
  };
  compare("name", quoted(&StreamInfo::name));
  compare("model", quoted(&StreamInfo::model));
  compare("operation", [](const StreamInfo& info) { return std::string(name_of(info.op)); });
  compare("outputs", describe_outputs);
  compare("data", quoted(&StreamInfo::data));
  compare(first.grid.empty() && second.grid.empty() ? "parameters" : "parameter grid",
          describe_parameters);
  compare("parameter table", quoted(&StreamInfo::state_table));
  compare("number of states", [](const StreamInfo& info) {
    return info.states == open_ended ? "open-ended" : std::to_string(info.states);
  });
  compare("total width", [](const StreamInfo& info) { return std::to_string(info.total_width); });
  compare("key", quoted(&StreamInfo::key));
  return found;
}

void validate(const StreamInfo& info) {
  const std::string& name = info.name;
  if (name.empty() || name.starts_with('.') || name.find('/') != std::string::npos ||
      printable(name) != name || std::ssize(name) > limits::name_bytes) {
    fail(
        "the stream name '{:.200}' must have 1 to {} bytes, no leading '.', and no '/' or control "
        "character",
        name, limits::name_bytes);
  }
  require_op(info.op);
  if (info.states < 0 || (info.states > limits::states && info.states != open_ended)) {
    fail("a stream has from 0 to {} states, not {}", limits::states, info.states);
  }
  if (std::ssize(info.key) > limits::key_bytes) {
    fail("the key has {} bytes; the limit is {}", info.key.size(), limits::key_bytes);
  }
  require_distinct_names("parameter", info.parameter_names, limits::parameters);
  validate_outputs(info);
  if (!info.grid.empty()) validate_grid(info);
}

}  // namespace prodstream::detail
