#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "prodstream/result.hpp"

namespace prodstream {

/// Whether a worker reduces its own rows before it sends them. The results are the same.
enum class Fold {
  automatic,  ///< Fold, which is the faster way.
  on,
  off,
};

/// Which workers get every result back from Stream::close().
enum class Gather { none, root, all };

/// One of several results that a state has. A row is its outputs' parts, end to end.
struct Output {
  std::string name;
  std::int64_t width = 0;     ///< This rank's factors for it.
  std::optional<Op> op = {};  ///< If it differs from that of the stream or round.
};

/// The number of states of a stream that ends where it is closed.
constexpr std::int64_t open_ended = INT64_MAX;

/// All workers open a stream with the same options, but for the widths and the weights.
struct StreamOptions {
  std::string name = "scan";  ///< Unique in the job; names the HDF5 group or CSV file.
  std::int64_t states = 0;
  std::int64_t width = 0;  ///< This rank's factors a state. A rank of width 0 need not push.
  Op op = Op::product;
  Fold fold = Fold::automatic;
  Gather gather = Gather::none;
  std::optional<std::int64_t> total_width = {};  ///< Refuse to run unless the widths add up to it.
  std::string key = {};                          ///< Names the inputs; a resume must match it.
  /// Several results a state. `width` is then their widths' sum, and may be left 0.
  std::vector<Output> outputs = {};
  /// One for each factor of this rank's row, or none. A weight is a whole power for a product, and
  /// any factor for a log_product or a sum. A weight of 0 leaves its factor out.
  std::vector<double> weights = {};
  /// The names of the values that are pushed with each state, and stored with its results.
  std::vector<std::string> parameters = {};
  /// Whether the factors differ from run to run. A resume then does not compare any stored state.
  bool random = false;
};

/// For the aggregator that the first worker hosts. A launched aggregator's own options win.
struct JobOptions {
  /// FILE.h5 or FILE.csv. If it is empty, results that nobody gathers go to a new file.
  std::string output = {};
  bool resume = false;
  bool overwrite = false;
  std::string device = {};  ///< As --device: auto, cpu, gpu or gpu:N.
  std::string memory = {};  ///< As --memory, such as "512M".
  /// Any other options of prodstream-aggregator, word by word, such as {"--no-output"}.
  std::vector<std::string> arguments = {};
  bool quiet = false;  ///< Only warnings and errors are logged.
};

}  // namespace prodstream
