#include "models/driver/state_space.hpp"

#include <algorithm>

#include "common/limits.hpp"
#include "models/driver/grid_option.hpp"
#include "models/driver/shared_table.hpp"

namespace prodstream::detail {

StateSpace::StateSpace(Link& link, const ModelCommand& command, std::vector<std::string> names,
                       std::int64_t plain_states)
    : names_(std::move(names)), states_(plain_states), digest_(digest_of(command.state_arrays)) {
  require_same(link, "--states", command.states.name);
  require_same(link, "arrays of states with the digest", digest_);
  if (std::ssize(names_) > limits::parameters) {
    fail("the model has {} parameters; the limit is {}", names_.size(), limits::parameters);
  }
  const int ways =
      !command.grid.empty() + !command.states.name.empty() + !command.state_arrays.empty();
  if (ways > 1) fail("give the states in one way: as a grid, as a table or as arrays");
  if (names_.empty()) {
    if (ways > 0) fail("the model has no parameters");
  } else if (!command.state_arrays.empty()) {
    take_arrays(command.state_arrays);
  } else if (command.states.name.empty()) {
    take_grid(command.grid);
  } else {
    table_ = share_table(link, command.states,
                         [&](auto& table) { return scan(table, command.states.name); });
    states_ = table_->rows();
    digest_ = table_->digest();
  }
}

/// An exact spelling goes before other ones, so that `n` and `N` can be two parameters.
void StateSpace::match(const std::vector<std::string>& given) {
  for (const std::string& name : given) {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end() &&
        std::ranges::count(names_, table::folded(name), table::folded) == 1) {
      found = std::ranges::find(names_, table::folded(name), table::folded);
    }
    if (found == names_.end()) {
      std::vector<std::string> known(names_.size());
      std::ranges::transform(names_, known.begin(), table::shown);
      fail("the model has no parameter '{}'; it has: {}", name, fmt::join(known, ", "));
    }
    if (std::ranges::count(names_, *found) > 1)
      fail("the model has two parameters named '{}'; rename the data's column", name);
    const auto parameter = static_cast<std::size_t>(found - names_.begin());
    if (std::ranges::count(parameter_of_, parameter) > 0) fail("'{}' is given twice", *found);
    parameter_of_.push_back(parameter);
  }
  std::vector<std::string> missing;
  for (std::size_t parameter = 0; parameter < names_.size(); ++parameter) {
    if (std::ranges::count(parameter_of_, parameter) == 0) missing.push_back(names_[parameter]);
  }
  if (!missing.empty()) {
    fail(
        "no value is given for: {}. Give each with --grid NAME=LO:HI:N or --grid NAME=VALUE, or "
        "all with --states FILE or in the call",
        fmt::join(missing, ", "));
  }
}

void StateSpace::take_grid(const std::vector<GridAxis>& axes) {
  std::vector<std::string> given;
  double size = 1;
  for (const GridAxis& axis : axes) {
    given.push_back(axis.name);
    grid_.push_back(axis_of(axis));
    size *= static_cast<double>(axis.count);
  }
  match(given);
  if (size > static_cast<double>(limits::states)) {
    fail("the grid has {:.3g} states; the limit is {}", size, limits::states);
  }
  states_ = static_cast<std::int64_t>(size);
  walk_ = GridWalk(grid_, parameter_of_);
}

void StateSpace::take_arrays(const std::vector<Array>& arrays) {
  std::vector<std::string> given(arrays.size());
  std::ranges::transform(arrays, given.begin(), &Array::name);
  match(given);
  states_ = common_rows(arrays, "states");
  arrays_ = arrays;
}

std::string StateSpace::scan(table::Table& table, const std::string& path) const {
  std::vector<std::size_t> used;
  if (table.has_header()) {
    for (const std::string& name : names_) {
      // A parameter named "2", from headerless data, is not the second column here.
      const std::size_t column = table.choose(name, false);
      if (std::ranges::count(used, column) > 0)
        fail("{}: two parameters match the column '{}'", path, name);
      used.push_back(column);
    }
    return table.scan(used, {});
  }
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (table.columns()[column].numeric) used.push_back(column);
  }
  if (used.size() != names_.size()) {
    fail("{} has no header and {} columns of numbers, but the parameters are these {}: {}", path,
         used.size(), names_.size(), fmt::join(names_, ", "));
  }
  return table.scan(used, {});
}

void StateSpace::describe(StreamInfo& info) const {
  info.states = states_;
  info.grid = grid_;
  info.parameter_names = names_;
  for (std::size_t axis = 0; axis < grid_.size(); ++axis) {
    info.parameter_names[axis] = names_[parameter_of_[axis]];
  }
  if (table_ || !arrays_.empty()) info.state_table = digest_;
}

std::string StateSpace::describe(std::int64_t state) {
  std::vector<double> values(names_.size());
  parameters(state, values);
  std::vector<std::string> parts = names_;
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] += fmt::format("={}", values[i]);
  if (parts.empty()) return fmt::format("state {}", state);
  return fmt::format("state {} ({})", state, fmt::join(parts, ", "));
}

void StateSpace::read_ahead(std::int64_t most_bytes) {
  if (!table_) return;
  const std::int64_t state_bytes = parameter_count() * std::int64_t{sizeof(double)};
  read_ahead_.resize(std::min(states_, most_bytes / state_bytes) * parameter_count());
  table_->read(first_read_ahead_ = 0, read_ahead_);
}

std::int64_t StateSpace::read_ahead(Range states) {
  if (!table_) return states.states();
  const std::int64_t count = std::min(states.states(), (1 << 20) / parameter_count());
  read_ahead_.resize(count * parameter_count());
  table_->read(first_read_ahead_ = states.first, read_ahead_);
  return count;
}

std::uint64_t StateSpace::digest_of_first(std::int64_t states) {
  constexpr std::int64_t step = 1024;
  ParameterDigest digest;
  std::vector<double> values;
  for (std::int64_t first = 0; first < states; first += step) {
    values.resize(std::min(step, states - first) * parameter_count());
    parameters(first, values);
    digest.add(values);
  }
  return digest.value();
}

void StateSpace::parameters(std::int64_t first_state, std::span<double> out) {
  if (const std::int64_t at = (first_state - first_read_ahead_) * parameter_count();
      at >= 0 && at + out.size() <= read_ahead_.size()) {
    std::copy_n(read_ahead_.data() + at, out.size(), out.begin());
    return;
  }
  if (table_) {
    table_->read(first_state, out);
    return;
  }
  if (!grid_.empty()) {
    walk_.parameters(first_state, out);
    return;
  }
  const std::size_t count = names_.size();
  for (std::size_t given = 0; given < count; ++given) {
    const std::size_t step = arrays_[given].rows == Array::scalar ? 0 : 1;
    const double* from = arrays_[given].doubles().data() + first_state * step;
    for (std::size_t at = parameter_of_[given], i = 0; at < out.size(); at += count, i += step)
      out[at] = from[i];
  }
}

}  // namespace prodstream::detail
