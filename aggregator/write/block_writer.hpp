#pragma once

#include <atomic>

#include "aggregator/audit/auditor.hpp"
#include "aggregator/reduce/block.hpp"
#include "aggregator/summary/tally.hpp"

namespace prodstream::detail {

/// The last step of a block: its partials are rounded to Results, for the store and the summary.
/// write() runs on the storing thread; but for states_done(), call the rest while that is idle.
class BlockWriter {
 public:
  /// Opens the stream in the store, which may be null, and takes in the states stored there.
  /// Unless it is empty, `all_results` gets every result too, output by output.
  BlockWriter(const StreamPlan& plan, Store* store, const RunFacts& run, Auditor& auditor,
              std::span<Result> all_results);

  [[nodiscard]] std::int64_t resumed_states() const { return resumed_states_; }

  void write(const Block& block);

  [[nodiscard]] std::int64_t states_done() const { return states_done_; }
  [[nodiscard]] Summary summary() const { return tally_.summary(); }
  [[nodiscard]] std::int64_t negative_state() const { return tally_.negative_state(); }
  /// Appends the results of states that are done, output by output.
  void read(Range range, Bytes& out);

 private:
  Chunk round(const WindowRings& rings, Range range);
  void explain_nans(const WindowRings& rings, const Chunk& chunk);
  void copy_out(const Chunk& chunk);
  void read_kept(Range range, Bytes& out);

  const StreamPlan& plan_;
  Store* store_;
  std::vector<OutputInfo> outputs_;
  Tally tally_;
  Auditor& auditor_;
  std::int64_t resumed_states_ = 0;
  std::vector<Result> results_;
  std::span<Result> all_results_;
  /// Each output's results, if there is no store and the workers may ask for them.
  std::vector<std::vector<Result>> kept_;
  std::int64_t first_kept_ = 0;
  std::atomic<std::int64_t> states_done_ = 0;
  int nans_to_explain_ = plan_.is_study ? 0 : 5;
};

}  // namespace prodstream::detail
