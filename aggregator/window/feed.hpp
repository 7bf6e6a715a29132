#pragma once

#include <memory>

#include "aggregator/window/window.hpp"
#include "aggregator/window/window_rings.hpp"
#include "common/mpi/worker_channels.hpp"

namespace prodstream::detail {

/// What keeps a window filling: room for pushing workers, or assignments for a model's.
class Feed {
 public:
  struct Context {
    const Roster& roster;
    WorkerChannels& channels;
    const StreamPlan& plan;
    const WindowRings& rings;
    Window& window;
    std::int64_t stream;
  };

  virtual ~Feed() = default;

  /// Tells each worker how to start.
  virtual void open(protocol::Opened opened) = 0;
  /// Returns whether it found work. Replies leave at once only if `pumping`.
  virtual bool poll(double time, bool pumping) = 0;
  /// Gets the stream's requests; a Frame once it is in the window.
  virtual void receive(int worker, const protocol::Request& request) = 0;
  /// Takes in the rows that come without a request. It calls MPI, and returns whether any came.
  virtual bool receive_in_place() { return false; }
  /// The job is ending early: bring in what is finished, and ask for no more.
  virtual void wind_down() = 0;
  /// The stream is whole.
  virtual void close() {}

  /// Returns whether the stream can go on without this worker, which has died.
  virtual bool survives_loss(int /*worker*/) { return false; }
  /// The ranks without which the next states cannot be whole.
  [[nodiscard]] virtual std::vector<int> awaited_ranks() const = 0;
  /// The most states that any rank is known to have pushed.
  [[nodiscard]] virtual std::int64_t furthest() const { return 0; }

  /// Whether a frame is due so soon that the aggregator should not sleep.
  [[nodiscard]] virtual bool answer_is_near() const { return false; }
  /// Whether any rows come as frames.
  [[nodiscard]] virtual bool any_frames() const = 0;
  /// All states below this have come from the sources that send frames.
  [[nodiscard]] virtual std::int64_t delivered_by_frames() const = 0;
  /// The bytes of rows that came straight into the window.
  [[nodiscard]] virtual std::int64_t direct_bytes() const { return 0; }
};

/// Throws an Error if the host of the aggregator would have to serve others without pushing.
std::unique_ptr<Feed> make_push_feed(const Feed::Context& context);
std::unique_ptr<Feed> make_model_feed(const Feed::Context& context);

}  // namespace prodstream::detail
