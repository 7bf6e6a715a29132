// The aggregator inside the first worker. That worker's calls do its MPI, and a thread of its own
// does the rest, so that states are stored and a stop is obeyed while the program computes.

#include "aggregator/control/aggregator.hpp"
#include "common/clock.hpp"
#include "common/hosting.hpp"
#include "common/mpi/launcher.hpp"
#include "common/number/float_environment.hpp"

namespace prodstream::detail {
namespace {

/// Threads that start while it lives get no signal, except for their own crashes.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, crash);
    pthread_sigmask(SIG_BLOCK, &blocked, &earlier_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_{};
};

class Hosted : public HostedAggregator {
 public:
  Hosted(const AggregatorPlace& place, const AggregatorOptions& options)
      : aggregator_(options, place, loop_, lock_), thread_([this] { run(); }) {}

  ~Hosted() override { loop_.stop(); }

  bool pump() override {
    const FloatEnvironment environment;
    const std::scoped_lock held(lock_);
    const bool was_streaming = aggregator_.streaming();
    const bool worked = aggregator_.turn(true).worked;
    delivered_ = aggregator_.delivered_by_frames();
    if (aggregator_.streaming() != was_streaming || aggregator_.end()) loop_.wake();
    return worked;
  }

  [[nodiscard]] std::int64_t delivered() const override { return delivered_; }

  [[nodiscard]] bool answered() override {
    const std::scoped_lock held(lock_);
    return aggregator_.answered();
  }

 private:
  void run() {
    int abort_status = 0;
    loop_.run([&] {
      const std::scoped_lock held(lock_);
      const EventLoop::Turn turn = aggregator_.turn(false);
      if (const std::optional<JobEnd>& end = aggregator_.end()) {
        abort_status = end->last_reply.abort_status;
        loop_.stop();
      }
      return turn;
    });
    if (abort_status != 0) mpi::abort_from_thread(abort_status);
  }

  std::mutex lock_;
  EventLoop loop_;
  Aggregator aggregator_;
  std::int64_t delivered_ = 0;
  std::jthread thread_;
};

}  // namespace
}  // namespace prodstream::detail

extern "C" PRODSTREAM_API prodstream::detail::HostedAggregator* prodstream_host_aggregator(
    const prodstream::detail::AggregatorPlace& place,
    const prodstream::detail::AggregatorOptions& options) {
  using namespace prodstream::detail;
  const FloatEnvironment environment;  // Its threads start with it, whatever the program has set.
  // They leave every signal to the program's threads. SIGXFSZ is then a write error, like a full
  // disk.
  const BlockedSignals blocked;
  return new Hosted(place, options);
}
