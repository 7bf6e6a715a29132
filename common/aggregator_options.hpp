#pragma once

// The aggregator's options, which its own command line, a model's and a Job can all give.

#include <cstdint>
#include <string>
#include <string_view>

#include "prodstream/options.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace prodstream::detail {

namespace exit_status {
constexpr int failed = 1;
constexpr int bad_usage = 2;
constexpr int stopped = 75;  ///< EX_TEMPFAIL: run it again, with --resume.
}  // namespace exit_status

struct DeviceChoice {
  enum class Kind { automatic, cpu, gpu };
  Kind kind = Kind::automatic;
  int index = 0;
};

/// Reads auto, cpu, gpu or gpu:N. An empty text is auto.
DeviceChoice parse_device(std::string_view text);

/// What is empty, false or 0 was not given.
struct AggregatorOptions {
  std::string output;
  bool no_output = false;
  bool resume = false;
  bool overwrite = false;
  std::string device;
  std::int64_t memory = 0;
  std::int64_t block_states = 0;
  double log_interval = 0;
  std::string log_format;
  std::string metrics;
  bool quiet = false;
  double patience = 0;  ///< Seconds that a silent rank is waited for, once the results are stored.
  /// The id of a results file that holds this program's earlier scans. No command line sets it.
  std::string own_job;

  [[nodiscard]] double patience_or_default() const { return patience > 0 ? patience : 3600; }
  /// These options, with those of `weaker` where they have none.
  [[nodiscard]] AggregatorOptions over(const AggregatorOptions& weaker) const;
  /// The same with the defaults. Throws an Error if the options do not fit together.
  [[nodiscard]] AggregatorOptions with_defaults() const;
};

/// Lets `app` fill `options`. A model has a --memory of its own, so it renames the aggregator's.
void add_aggregator_options(CLI::App& app, AggregatorOptions& options,
                            const std::string& memory_option = "--memory");

/// Throws an Error if one is wrong.
AggregatorOptions parse_job_options(const JobOptions& given);

}  // namespace prodstream::detail
