#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/aggregator_options.hpp"
#include "models/driver/arrays.hpp"
#include "models/driver/batch_guard.hpp"
#include "models/table/source.hpp"
#include "prodstream/model.hpp"
#include "prodstream/options.hpp"

namespace prodstream::detail {

struct ModelCommand {
  table::Source data;
  std::string column;
  std::vector<std::string> columns;
  std::vector<Array> data_arrays;
  std::string data_report;  ///< For the log: what the program left out of those arrays.
  std::vector<GridAxis> grid;
  table::Source states{.prefix = "--states-", .exact_integers = true};
  std::vector<Array> state_arrays;
  std::string stream;  ///< Its name, if the program chose one.
  OnError on_error = OnError::stop;
  bool random = false;
  bool is_study = false;    ///< As in protocol::Open.
  std::int64_t shards = 0;  ///< 0 leaves the choice open.
  std::int64_t memory = 0;
  AggregatorOptions aggregator;
  Fold fold = Fold::automatic;
  std::string key;  ///< The values of the model's own options that affect its results.
};

/// Adds to `command`, which holds what the program gave in code, and sets the model's own options.
/// Returns nothing if it printed the help or the version.
std::optional<ModelCommand> parse_model_command(ModelDescription& model,
                                                const std::vector<std::string>& words,
                                                ModelCommand command);

}  // namespace prodstream::detail
