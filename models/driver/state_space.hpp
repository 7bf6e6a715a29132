#pragma once

#include <optional>
#include <span>

#include "common/grid_walk.hpp"
#include "common/stream_info.hpp"
#include "models/driver/command_line.hpp"
#include "models/table/table.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Each state's parameters, from a grid, a table or the program's own arrays.
class StateSpace {
 public:
  /// Collective over the workers. `names` are the model's parameters; without any, there are
  /// `plain_states` states.
  StateSpace(Link& link, const ModelCommand& command, std::vector<std::string> names,
             std::int64_t plain_states);

  /// Sets the states, the parameter names and the grid or table digest.
  void describe(StreamInfo& info) const;
  /// "state 100 (mu=70)".
  std::string describe(std::int64_t state);

  [[nodiscard]] std::int64_t parameter_count() const { return std::ssize(names_); }

  /// Keeps the first states of a table in memory, since a GPU is quicker than their parsing.
  void read_ahead(std::int64_t most_bytes);
  /// Keeps these instead, or as many as fit some megabytes, and returns how many. They may then be
  /// asked for in any order at no cost.
  std::int64_t read_ahead(Range states);
  /// Fills `out` with whole states' parameters, in the model's order.
  void parameters(std::int64_t first_state, std::span<double> out);
  /// The ParameterDigest of the first states.
  std::uint64_t digest_of_first(std::int64_t states);

 private:
  void match(const std::vector<std::string>& given);
  void take_grid(const std::vector<GridAxis>& axes);
  void take_arrays(const std::vector<Array>& arrays);
  std::string scan(table::Table& table, const std::string& path) const;

  std::vector<std::string> names_;
  std::int64_t states_;
  std::string digest_;
  std::optional<table::Table> table_;
  std::vector<double> read_ahead_;
  std::int64_t first_read_ahead_ = 0;
  std::vector<Array> arrays_;
  std::vector<Axis> grid_;                 ///< In the order given.
  std::vector<std::size_t> parameter_of_;  ///< For each axis or array, its place in names_.
  GridWalk walk_;
};

}  // namespace prodstream::detail
