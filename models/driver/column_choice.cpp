#include "models/driver/column_choice.hpp"

#include <fmt/ranges.h>

#include <set>

namespace prodstream::detail {

std::vector<std::string> given_parameters(const ModelCommand& command) {
  std::vector<std::string> names;
  std::ranges::transform(command.grid, std::back_inserter(names), &GridAxis::name);
  std::ranges::transform(command.state_arrays, std::back_inserter(names), &Array::name);
  if (command.states.name.empty()) return names;
  const table::Table states(command.states);
  for (const table::Column& column : states.columns()) {
    if (states.has_header() && column.numeric && !column.name.empty()) names.push_back(column.name);
  }
  return names;
}

std::vector<std::string> named_columns(const ModelDescription& model, const ModelCommand& command) {
  std::vector<std::string> own = model.column_names();
  std::vector<std::string> names = command.columns;
  if (!command.column.empty() && (!names.empty() || own.size() == 1)) {
    std::erase(names, command.column);
    names.insert(names.begin(), command.column);
  }
  if (names.empty() && command.column.empty()) return own;
  if (!own.empty() && names.size() != own.size()) {
    fail("the model reads {} columns ({}); name as many with --columns", own.size(),
         fmt::join(own, ", "));
  }
  if (own.empty() && names.size() > 1 && model.columns() == Columns::one) {
    fail("the model reads one column, but {} are named", names.size());
  }
  return names;
}

std::vector<std::size_t> choose_columns(table::Table& table, const ModelDescription& model,
                                        const ModelCommand& command) {
  std::vector<std::size_t> used;
  for (const std::string& name : named_columns(model, command)) used.push_back(table.choose(name));
  if (!used.empty()) return used;

  const bool all = model.columns() == Columns::all;
  std::set<std::string> given;
  if (all) {
    for (const std::string& name : given_parameters(command)) given.insert(table::folded(name));
  }
  std::vector<std::string> names;
  for (std::size_t index = 0; index < table.columns().size(); ++index) {
    const std::string& name = table.columns()[index].name;
    const bool numeric = table.columns()[index].numeric;
    // A column that is asked for counts even if it looks like text, so that its cell is reported.
    if (name.empty() || !(numeric || given.contains(table::folded(name)))) continue;
    used.push_back(index);
    names.push_back(table::shown(name));
  }
  if (command.column.empty() && used.size() != 1) {
    fail("say with --column which column of {} to use; those with numbers are: {:.400}",
         command.data.name, fmt::to_string(fmt::join(names, ", ")));
  }
  if (command.column.empty()) return used;
  const std::size_t first = table.choose(command.column);
  if (!all) return {first};
  std::erase(used, first);
  used.insert(used.begin(), first);
  return used;
}

}  // namespace prodstream::detail
