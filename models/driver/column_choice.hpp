#pragma once

#include "models/driver/command_line.hpp"
#include "models/table/table.hpp"

namespace prodstream::detail {

/// The names that the grid, the arrays of states or the header of their table have values for.
std::vector<std::string> given_parameters(const ModelCommand& command);

/// The columns that the user names, or else those that the model names. It may be none.
std::vector<std::string> named_columns(const ModelDescription& model, const ModelCommand& command);

/// The columns of --data that the model gets, in its order.
std::vector<std::size_t> choose_columns(table::Table& table, const ModelDescription& model,
                                        const ModelCommand& command);

}  // namespace prodstream::detail
