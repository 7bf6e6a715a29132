#include "aggregator/monitor/stream_watch.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace prodstream::detail {
namespace {

constexpr double stall_seconds = 2;

}  // namespace

std::string folding_of(const StreamPlan& plan) {
  const auto folded = std::ranges::count_if(
      plan.sources, [](const SourcePlan& source) { return source.shape.folded; });
  return folded == 0 ? "raw" : folded == std::ssize(plan.sources) ? "folded" : "raw and folded";
}

StreamWatch::StreamWatch(const StreamPlan& plan, const Reading& first, double log_interval,
                         bool announced)
    : plan_(plan),
      log_interval_(log_interval),
      progress_{plan.info.name, plan.info.states, plan.info.total_width, false, first, first,
                first},
      stall_(first.time, stall_seconds),
      last_poll_(first.time) {
  if (announced) log_open();
}

void StreamWatch::log_open() {
  if (std::exchange(announced_, true)) return;
  const StreamInfo& info = plan_.info;
  const std::int64_t stored = progress_.first.states_done;
  std::string from = counted(plan_.contributors, plan_.scheduled ? "shard" : "rank");
  if (plan_.contributors != std::ssize(plan_.sources)) {
    from += ", merged into " + counted(std::ssize(plan_.sources), "source");
  }
  const std::string outputs = info.output_count() > 1 ? counted(info.output_count(), "output")
                                                      : std::string(name_of(info.op));
  log::info("open",
            fmt::format(
                "{}: {} of {} a state for {}, from {}, {}, in blocks of up to {}{}", info.name,
                outputs, counted(info.total_width, "factor"),
                info.states == open_ended ? "any number of states" : counted(info.states, "state"),
                from, folding_of(plan_), counted(plan_.block_states, "state"),
                stored > 0 ? fmt::format("; resuming at state {}", stored) : ""),
            {{"stream", info.name},
             {"op", std::string(name_of(info.op))},
             {"states", progress_.states_field()},
             {"total_width", info.total_width},
             {"sources", std::ssize(plan_.sources)},
             {"rows", folding_of(plan_)},
             {"block_states", plan_.block_states},
             {"first_state", stored}});
  if (!plan_.too_large_to_merge) return;
  log::warning("merge",
               fmt::format("{}: a node's ranks cannot share the memory for {}, so each sends its "
                           "own. A smaller PRODSTREAM_GROUP_SIZE lets them merge",
                           info.name, outputs));
}

bool StreamWatch::poll(double time, std::int64_t next_state, bool waiting) {
  const double gap = time - std::exchange(last_poll_, time);
  if (gap > stall_seconds) {
    log::warning("stall",
                 fmt::format("the aggregator itself stood still for {:.1f} s; the workers were "
                             "waiting for it",
                             gap),
                 {{"ranks", std::vector<int>()}, {"seconds", gap}});
    stall_ = StallWatch(time, stall_seconds);
  }
  if (std::exchange(next_state_, next_state) != next_state) stall_.moved(time);
  return waiting && stall_.due(time);
}

void StreamWatch::log_stall(double time, const std::vector<int>& ranks,
                            std::string_view otherwise) const {
  const double seconds = stall_.seconds(time);
  std::string message = fmt::format("{}: waiting {:.0f} s for {}", plan_.info.name, seconds,
                                    ranks.empty() ? std::string(otherwise)
                                                  : fmt::format("the block from state {} of {}",
                                                                next_state_, format_ranks(ranks)));
  if (!plan_.scheduled && !ranks.empty() && seconds > 4 * stall_seconds) {
    message += leftover_world_hint;
  }
  log::warning("stall", message,
               {{"stream", plan_.info.name},
                {"state", next_state_},
                {"ranks", ranks},
                {"seconds", seconds}});
}

bool StreamWatch::progress_due(double time) const {
  return time - progress_.latest.time >=
         (log::has_bar() ? std::min(log_interval_, 0.25) : log_interval_);
}

Progress StreamWatch::progress(const Reading& reading, bool on_gpu) const {
  Progress current = progress_;
  if (!closed_) current.latest = reading;
  current.on_gpu = on_gpu;
  return current;
}

void StreamWatch::log_progress(const Reading& reading, bool on_gpu) {
  log_open();
  progress_.earlier = progress_.latest;
  progress_ = progress(reading, on_gpu);
  if (log::has_bar()) {
    log::draw_bar(progress_.fraction(), progress_.text());
  } else {
    log::info("progress", progress_.text(), progress_.fields());
  }
}

double StreamWatch::log_close(const Reading& reading, bool on_gpu) {
  progress_.earlier = progress_.first;
  progress_.states = reading.states_done;
  progress_ = progress(reading, on_gpu);
  closed_ = true;
  if (announced_) log::info("close", progress_.text(), progress_.fields());
  return reading.time - progress_.first.time;
}

}  // namespace prodstream::detail
