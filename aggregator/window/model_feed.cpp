// A model's rows. The scheduler hands out pieces that lie in the window, and they come back as
// frames: in any order, and sometimes twice.

#include <algorithm>

#include "aggregator/log/log.hpp"
#include "aggregator/scheduler/scheduler.hpp"
#include "aggregator/window/feed.hpp"
#include "aggregator/window/shares.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

/// A GPU answers within about this time.
constexpr double alert_seconds = 0.01;

class ModelFeed : public Feed {
 public:
  explicit ModelFeed(const Context& context)
      : context_(context),
        ranks_(context.roster.workers()),
        scheduler_({.workers = static_cast<int>(ranks_.size()),
                    .shards = static_cast<int>(context.plan.sources.size()),
                    .first_state = context.window.retired(),
                    .states = context.plan.info.states,
                    .window = context.plan.window_states,
                    .largest_piece = context.plan.largest_piece,
                    .hints = context.plan.hints}),
        workers_(ranks_.size()),
        working_(ranks_.size()),
        shares_(ranks_) {}

  void open(protocol::Opened opened) override {
    opened.largest_piece = context_.plan.largest_piece;
    opened.any_frames = true;
    context_.channels.reply_to_all(opened);
  }

  bool poll(double time, bool pumping) override {
    // Without MPI calls the answers lie unread, and their workers would seem late.
    if (!pumping || winding_down_) return false;
    scheduler_.retire(std::min(context_.window.retired(), scheduler_.finished()));
    pieces_.clear();
    scheduler_.assign(time, pieces_);
    for (const Piece& piece : pieces_) {
      Worker& worker = workers_[piece.worker];
      if (worker.held.empty()) worker.silent_since = time;
      worker.held.push_back(piece.first_state);
      const Range range{piece.first_state, piece.first_state + piece.states};
      context_.channels.reply(piece.worker, protocol::Assignment{piece.shard, range});
    }
    if (time > next_look_) name_silent_workers(time);
    if (!pieces_.empty()) assigned_at_ = time;
    return !pieces_.empty();
  }

  void receive(int index, const protocol::Request& request) override {
    Worker& worker = workers_[index];
    if (worker.gone) return;
    if (const auto* frame = std::get_if<protocol::Frame>(&request)) {
      if (worker.held.empty()) fail("rank {} sent a piece that it was not given", ranks_[index]);
      worker.silent_since = now();
      shares_.add(index, frame->range.states(), frame->gpu_states);
      // Its GPU has failed, or has yet to start.
      if (context_.plan.hints[index].uses_gpu && frame->gpu_states == 0) scheduler_.call_reserves();
      worker.held.front() = frame->range.end;
      if (frame->more != 0) return;
      worker.held.erase(worker.held.begin());
      scheduler_.complete(index, {frame->loading_seconds, frame->computing_seconds},
                          worker.silent_since);
    } else if (std::holds_alternative<protocol::Retire>(request)) {
      if (!survives_loss(index)) fail("no worker is left to compute");
    }
  }

  void wind_down() override { winding_down_ = true; }
  void close() override { shares_.log(); }

  bool survives_loss(int worker) override {
    if (!std::exchange(workers_[worker].gone, true)) {
      scheduler_.lose(worker);
      --working_;
    }
    return working_ > 0 || scheduler_.finished() == context_.plan.info.states;
  }

  [[nodiscard]] std::vector<int> awaited_ranks() const override {
    if (scheduler_.finished() > context_.window.handed_on()) return {};
    std::vector<int> ranks = scheduler_.awaited_workers();
    for (int& rank : ranks) rank = ranks_[rank];
    std::ranges::sort(ranks);
    return ranks;
  }

  [[nodiscard]] bool answer_is_near() const override {
    return context_.plan.uses_gpu && now() < assigned_at_ + alert_seconds;
  }
  [[nodiscard]] bool any_frames() const override { return true; }
  [[nodiscard]] std::int64_t delivered_by_frames() const override {
    return context_.window.whole();
  }

 private:
  struct Worker {
    /// The first state that it owes of each of its pieces.
    boost::container::static_vector<std::int64_t, Scheduler::pieces_in_flight> held;
    double silent_since = 0;
    bool gone = false;
  };

  /// A stalled worker holds nothing up, so the stall warning would never name it.
  void name_silent_workers(double time) {
    next_look_ = time + 0.5;
    for (std::size_t index = 0; index < workers_.size(); ++index) {
      Worker& worker = workers_[index];
      const double silence = time - worker.silent_since;
      if (worker.gone || worker.held.empty() || silence < 2 ||
          worker.held.front() >= context_.window.handed_on()) {
        continue;
      }
      log::warning("stall",
                   fmt::format("waiting for rank {} since {:.0f} s; its work has gone to others",
                               ranks_[index], silence),
                   {{"ranks", std::vector{ranks_[index]}}, {"seconds", silence}});
      worker.silent_since = HUGE_VAL;
    }
  }

  Context context_;
  const std::vector<int>& ranks_;
  Scheduler scheduler_;
  std::vector<Worker> workers_;
  std::size_t working_;
  Shares shares_;
  std::vector<Piece> pieces_;
  double assigned_at_ = 0;
  double next_look_ = 0;
  bool winding_down_ = false;
};

}  // namespace

std::unique_ptr<Feed> make_model_feed(const Feed::Context& context) {
  return std::make_unique<ModelFeed>(context);
}

}  // namespace prodstream::detail
