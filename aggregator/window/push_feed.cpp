// Pushed rows. Groups on this node merge straight into the window, and are only watched. The others
// send frames, for which they ask for room.

#include <algorithm>
#include <map>

#include "aggregator/window/feed.hpp"
#include "aggregator/window/step_receiver.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "merge/node_merge.hpp"

namespace prodstream::detail {
namespace {

/// Finished states that the ranks of this node have left in their rings are fetched after this.
constexpr std::int64_t stale_microseconds = 100'000;

class PushFeed : public Feed {
 public:
  explicit PushFeed(const Context& context)
      : context_(context), window_(context.window), memory_(context.rings.memory->data()) {
    const Roster& roster = context.roster;
    const StreamPlan& plan = context.plan;
    const int window_id = context.rings.memory->id();
    for (const SourcePlan& source : plan.sources) {
      const bool here = roster.share_node(source.ranks.front(), roster.rank());
      const protocol::Route route{source.ranks,     source.shape,
                                  source.rings_id,  plan.step,
                                  plan.ring_states, plan.extra_states,
                                  source.place,     here ? window_id : Memory::unshared};
      sources_.push_back({route});
      if (sources_.back().sends_frames()) any_frames_ = true;
    }
    std::vector<bool> remote;
    remote.reserve(sources_.size());
    for (const Watched& source : sources_) remote.push_back(source.sends_frames());
    steps_ = std::make_unique<StepReceiver>(roster, plan, context.rings, window_, remote);
    for (Watched& source : sources_) source.route.tags = steps_->tags_of(source.route.place.source);
    if (roster.hosted() && any_frames_ && plan.widths.front() == 0) {
      fail(
          "rank {} hosts the aggregator, so on several nodes it has to push too, but its width is "
          "0. Give it a share of the factors, or launch the aggregator: {}",
          roster.rank(), launch_line);
    }
    WindowPlace::limit(memory_) = window_.limit();
  }

  void open(protocol::Opened opened) override {
    const Roster& roster = context_.roster;
    opened.any_frames = any_frames_;
    for (std::size_t worker = 0; worker < roster.workers().size(); ++worker) {
      if (context_.plan.widths[worker] == 0) context_.channels.reply(int(worker), opened);
    }
    for (const Watched& source : sources_) {
      opened.route = source.route;
      const Bytes message = protocol::encode(opened);
      for (const int rank : source.route.ranks) {
        context_.channels.reply(roster.worker_of(rank), message);
      }
    }
    origin_ = opened.first_state;
  }

  bool poll(double time, bool /*pumping*/) override {
    if (winding_down_ || time > next_fetch_) {
      next_fetch_ = time + 0.05;
      fetch_leftovers();
    }
    bool worked = false;
    for (std::int64_t index = 0; index < std::ssize(sources_); ++index) {
      if (sources_[index].sends_frames()) continue;
      const protocol::Route& route = sources_[index].route;
      const Range range{window_.delivered(index), route.place.delivered(memory_)};
      if (range.states() == 0) continue;
      window_.admit(index, range);
      direct_bytes_ += range.states() * sources_[index].state_bytes;
      worked = true;
    }
    WindowPlace::limit(memory_).raise_to(window_.limit());
    while (!wanting_room_.empty() && wanting_room_.begin()->first <= window_.limit()) {
      context_.channels.reply(wanting_room_.begin()->second, protocol::Room{window_.limit()});
      wanting_room_.erase(wanting_room_.begin());
    }
    return worked;
  }

  void receive(int worker, const protocol::Request& request) override {
    if (const auto* wanted = std::get_if<protocol::WantRoom>(&request)) {
      wanting_room_.emplace(std::min(wanted->limit, context_.plan.info.states), worker);
    } else if (const auto* lagging = std::get_if<protocol::Lagging>(&request)) {
      sources_.at(lagging->source).report = *lagging;
      sources_.at(lagging->source).reported_at = now();
    }
  }

  bool receive_in_place() override {
    const std::int64_t bytes = steps_->poll();
    direct_bytes_ += bytes;
    return bytes > 0;
  }

  void close() override { steps_->cancel_all(); }

  void wind_down() override { winding_down_ = true; }

  [[nodiscard]] std::vector<int> awaited_ranks() const override {
    std::vector<int> ranks;
    if (window_.whole() >= window_.limit()) return ranks;
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      if (window_.delivered(index) > window_.whole()) continue;
      const Watched& source = sources_[index];
      const bool reported = now() - source.reported_at < 2.5 && !source.report.ranks.empty();
      const std::vector<int> own = source.merge ? source.merge->laggards()
                                   : reported   ? source.report.ranks
                                                : source.route.ranks;
      ranks.insert(ranks.end(), own.begin(), own.end());
    }
    std::ranges::sort(ranks);
    return ranks;
  }

  [[nodiscard]] std::int64_t furthest() const override {
    std::int64_t most = 0;
    for (std::size_t index = 0; const Watched& source : sources_) {
      most = std::max({most, window_.delivered(index++),
                       source.merge ? source.merge->furthest() : source.report.furthest});
    }
    return most;
  }

  [[nodiscard]] bool any_frames() const override { return any_frames_; }

  [[nodiscard]] std::int64_t delivered_by_frames() const override {
    std::int64_t least = INT64_MAX;
    for (std::size_t index = 0; index < sources_.size(); ++index) {
      if (sources_[index].sends_frames()) least = std::min(least, window_.delivered(index));
    }
    return least;
  }

  [[nodiscard]] std::int64_t direct_bytes() const override { return direct_bytes_; }

 private:
  struct Watched {
    protocol::Route route;
    std::int64_t state_bytes = route.shape.state_extent().dense;
    // For a group on another node.
    protocol::Lagging report = {};
    double reported_at = -HUGE_VAL;
    // For a group on this node, once a stream has lasted.
    Memory rings = {};
    std::unique_ptr<NodeMerge> merge = {};
    std::unique_ptr<Outlet> outlet = {};

    [[nodiscard]] bool sends_frames() const { return route.window_id == Memory::unshared; }
  };

  /// Merges for the groups of this node whose ranks are all busy elsewhere.
  void fetch_leftovers() {
    for (Watched& source : sources_) {
      const protocol::Route& route = source.route;
      if (source.sends_frames() || route.rings_id == Memory::unshared) continue;
      if (!source.merge) {
        source.rings = Memory::attach(route.rings_id);
        source.merge = std::make_unique<NodeMerge>(source.rings.data(), route, context_.stream,
                                                   origin_, static_cast<int>(route.ranks.size()));
        source.outlet = std::make_unique<WindowOutlet>(memory_, route.place, route.shape, origin_);
      }
      const std::int64_t idle = microseconds() - source.merge->control().claimed_at;
      if (!winding_down_ && idle < stale_microseconds) continue;
      while (source.merge->relay(*source.outlet, NodeMerge::Take::whatever_is_ready)) continue;
    }
  }

  Context context_;
  Window& window_;
  std::byte* memory_;
  std::int64_t origin_ = 0;
  std::vector<Watched> sources_;
  std::unique_ptr<StepReceiver> steps_;
  std::multimap<std::int64_t, int> wanting_room_;  ///< Workers, by the limit that they wait for.
  std::int64_t direct_bytes_ = 0;
  double next_fetch_ = now() + 0.1;
  bool any_frames_ = false;
  bool winding_down_ = false;
};

}  // namespace

std::unique_ptr<Feed> make_push_feed(const Feed::Context& context) {
  return std::make_unique<PushFeed>(context);
}

}  // namespace prodstream::detail
