#pragma once

#include <fmt/format.h>

#include <functional>

#include "common/protocol.hpp"
#include "common/text.hpp"

namespace prodstream::detail {

class Link;
class ModelData;
class StateSpace;
struct ModelCommand;

/// What a scan gives its Computer. All of it outlives the Computer.
struct ScanContext {
  Link& link;
  const ModelCommand& command;
  ModelData& data;
  StateSpace& space;
  protocol::Open& stream;  ///< The Computer's constructor may amend it.
};

/// Computes a model's states, for one shard at a time. A formula has a FormulaComputer, and any
/// other model an AuditedComputer.
class Computer {
 public:
  struct Hooks {
    /// Call it often while waiting for a GPU. It sends the states that are written by then.
    std::function<void()> send_written = [] {};
    /// Call it often during other work. It returns whether the stream still needs this worker.
    std::function<bool()> progress = {};
  };

  virtual ~Computer() = default;

  /// The stream has opened. `opened` outlives every other call.
  virtual void begin(const protocol::Opened& opened, Hooks hooks) = 0;
  /// Returns false if it had nothing to load.
  virtual bool load(std::int64_t shard) = 0;
  /// Computes the first states of `rest`, and returns how many. It writes their rows, and their
  /// parameters if the ring carries them. It may return while a GPU is still at work on them. Later
  /// calls of it, of load() or of collect() then write them.
  ///
  /// `time` is now(), before and after, since reading the clock shows in a cheap model's speed.
  virtual std::int64_t compute(Range rest, const Ring& to, double& time) = 0;
  /// Called before those states are sent. Returns the seconds that it spent on other states.
  virtual double audit() { return 0; }
  virtual void collect() {}
  /// How many of all the states that compute() was `given` are written, from the first on.
  [[nodiscard]] virtual std::int64_t written_states(std::int64_t given) const { return given; }
  /// How many states it has computed on a GPU so far.
  [[nodiscard]] virtual std::int64_t gpu_states() const = 0;
  /// The stream has closed. The first worker looks at the best state once more, if that is cheap.
  virtual void check_best(const Summary& summary) = 0;
};

/// The warning that a product's best state has negative factors.
inline protocol::Note negative_factors_note(std::int64_t count, bool saw_all_rows,
                                            const Summary& summary, const StreamInfo& info) {
  return {fmt::format("found {}{} in state {}, the best of stream '{}'. If the factors are "
                      "densities, that state is impossible; return 0 or NaN in place of a negative "
                      "one",
                      saw_all_rows ? "" : "at least ", counted(count, "negative factor"),
                      summary.best_state, info.name),
          true};
}

}  // namespace prodstream::detail
