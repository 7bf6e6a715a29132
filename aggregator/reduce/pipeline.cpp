#include "aggregator/reduce/pipeline.hpp"

#include <utility>  // Boost.Asio 1.74 needs it first.

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <future>
#include <mutex>

#include "common/clock.hpp"

namespace prodstream::detail {

struct Pipeline::Threads {
  std::promise<std::unique_ptr<Reducer>> promise;
  std::shared_future<std::unique_ptr<Reducer>> reducer = promise.get_future();
  std::once_flag first_failure;
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  /// Set on the storing thread, in block order: no block may be stored after one that was dropped.
  bool dropping = false;
  boost::asio::thread_pool storing{1};
  boost::asio::thread_pool reducing{1};
};

Pipeline::Pipeline(std::function<void()> wake)
    : wake_(std::move(wake)), threads_(std::make_unique<Threads>()) {}

Pipeline::~Pipeline() {
  threads_->reducing.join();
  threads_->storing.join();
}

void Pipeline::start_reducer(const DeviceChoice& choice) {
  if (std::exchange(reducer_asked_, true)) return;
  boost::asio::post(threads_->reducing, [this, choice] {
    if (!guarded([&] { threads_->promise.set_value(open_reducer(choice)); })) {
      threads_->promise.set_exception(threads_->failure);
    }
    wake_();
  });
}

bool Pipeline::reducer_starting() const {
  return reducer_asked_ &&
         threads_->reducer.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

std::string Pipeline::gpu() const { return reducer_asked_ ? threads_->reducer.get()->gpu() : ""; }

void Pipeline::begin(const WindowRings& rings, bool reduces, bool short_stream,
                     std::int64_t first_state, Sink sink) {
  rings_ = &rings;
  reduces_ = reduces;
  threadless_ = short_stream && (!reduces || (reducer_ready() && gpu().empty()));
  finished_ = first_state;
  sink_ = std::move(sink);
}

void Pipeline::submit(Range range, Interval receiving) {
  const int slot = static_cast<int>(submitted_++ % pipeline_blocks);
  const Interval none{receiving.end, receiving.end};
  Block& block = blocks_[slot] = {slot, rings_, range, receiving, none, none};
  if (threadless_) return store(block, start(block));
  const auto hand_on = [this, &block](bool started) {
    boost::asio::post(threads_->storing, [this, &block, started] {
      store(block, started);
      wake_();
    });
  };
  if (!reduces_) return hand_on(true);
  boost::asio::post(threads_->reducing, [this, &block, hand_on] { hand_on(start(block)); });
}

bool Pipeline::start(Block& block) {
  return !reduces_ || guarded([&] { threads_->reducer.get()->start(block); });
}

void Pipeline::store(Block& block, bool started) {
  const auto finish = [&] {
    if (reduces_) threads_->reducer.get()->wait(block);
    reducing_seconds_ += block.reducing.end - block.copying.start;
    const double start = now();
    sink_(block);
    storing_seconds_ += now() - start;
    finished_ = block.range.end;
  };
  threads_->dropping = threads_->dropping || !started || !guarded(finish);
  ++released_;
}

bool Pipeline::guarded(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (...) {
    std::call_once(threads_->first_failure, [&] { threads_->failure = std::current_exception(); });
    threads_->failed = true;
    return false;
  }
}

bool Pipeline::failed() const { return threads_->failed; }

void Pipeline::rethrow_failure() const {
  if (failed()) std::rethrow_exception(threads_->failure);
}

}  // namespace prodstream::detail
