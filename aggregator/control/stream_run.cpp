#include "aggregator/control/stream_run.hpp"

#include "aggregator/log/log.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/transport/frame.hpp"
#include "common/version.hpp"

namespace prodstream::detail {
namespace {

/// Whole states wait no longer than this for their block to fill.
constexpr double flush_seconds = 0.02;
constexpr const char* sync_fact = "syncs";

std::string device_of(const StreamPlan& plan, const Pipeline& pipeline) {
  const bool on_gpu = plan.needs_reducer() && pipeline.reducer_ready() && !pipeline.gpu().empty();
  return on_gpu ? pipeline.gpu() : "CPU";
}

RunFacts run_facts(const StreamPlan& plan, const Roster& roster, const Pipeline& pipeline) {
  RunFacts facts{{"version", PRODSTREAM_VERSION},
                 {"workers", std::ssize(roster.workers())},
                 {"sources", std::ssize(plan.sources)},
                 {"block_states", plan.block_states},
                 {"rows", folding_of(plan)}};
  // That of a reducer which is still starting is added when the stream closes.
  if (!plan.needs_reducer() || pipeline.reducer_ready())
    facts["device"] = device_of(plan, pipeline);
  return facts;
}

bool any_on_this_node(const StreamPlan& plan, const Roster& roster) {
  return std::ranges::any_of(plan.sources, [&](const SourcePlan& source) {
    return !source.ranks.empty() && roster.share_node(source.ranks.front(), roster.rank());
  });
}

std::string stored_sync_points(const Store* store) {
  if (store == nullptr || !store->stored_run().contains(sync_fact)) return {};
  const auto* text = std::get_if<std::string>(&store->stored_run().at(sync_fact));
  return text != nullptr ? *text : "";
}

/// A short stream's results are kept as they are for those who gather them.
std::span<Result> results_room(const StreamPlan& plan, Memory& kept) {
  if (!plan.is_short() || plan.gather == Gather::none) return {};
  if (kept.data() == nullptr) kept = Memory::share(StreamPlan::short_results * sizeof(Result));
  return {reinterpret_cast<Result*>(kept.data()),
          static_cast<std::size_t>(plan.info.states * plan.info.output_count())};
}

bool gathers_here(const StreamPlan& plan, const Roster& roster) {
  if (!plan.is_short() || plan.gather == Gather::none) return false;
  const std::span workers(roster.workers());
  return std::ranges::all_of(plan.gather == Gather::all ? workers : workers.first(1),
                             [&](int rank) { return roster.share_node(rank, roster.rank()); });
}

/// With nobody to push, an open-ended stream has no states.
std::int64_t end_of(const StreamPlan& plan) {
  return plan.sources.empty() && plan.info.states == open_ended ? 0 : plan.info.states;
}

}  // namespace

StreamRun::StreamRun(StreamPlan plan, std::int64_t number, const Shared& shared, Store* store,
                     bool announced)
    : plan_(std::move(plan)),
      number_(number),
      pipeline_(shared.pipeline),
      store_(store),
      ranks_(shared.roster.workers()),
      auditor_(plan_, store),
      writer_(plan_, store, run_facts(plan_, shared.roster, pipeline_), auditor_,
              results_room(plan_, shared.results_memory)),
      rings_(plan_, auditor_.first_state(), any_on_this_node(plan_, shared.roster),
             shared.window_memory),
      window_({auditor_.first_state(), end_of(plan_)}, plan_.window_states, plan_.sources.size()),
      feed_((plan_.scheduled ? make_model_feed : make_push_feed)(
          {shared.roster, shared.channels, plan_, rings_, window_, number})),
      watch_(plan_, read(now()), shared.options.log_interval, announced),
      last_block_(now()) {
  if (plan_.needs_reducer()) pipeline_.start_reducer(parse_device(shared.options.device));
  pipeline_.begin(rings_, plan_.needs_reducer(), plan_.is_short(), auditor_.first_state(),
                  [this](const Block& block) { writer_.write(block); });
  protocol::Opened opened{.stream = number,
                          .sync_points = stored_sync_points(store),
                          .contributors = plan_.contributors};
  auditor_.instruct(opened);
  if (gathers_here(plan_, shared.roster)) opened.results_id = shared.results_memory.id();
  feed_->open(std::move(opened));
}

void StreamRun::receive(int worker, const protocol::Request& request, const Bytes& message) {
  if (const auto* findings = std::get_if<protocol::Findings>(&request))
    return receive(worker, *findings);
  if (const auto* frame = std::get_if<protocol::Frame>(&request)) {
    if (frame->stream != number_) return;
    if (plan_.audited) auditor_.see_frame(ranks_[worker]);
    const std::int64_t first_new = window_.admit(frame->source, frame->range);
    read_body(protocol::body_of<protocol::Frame>(message), frame->range, first_new,
              rings_.sources[frame->source]);
    frame_bytes_ += std::ssize(message);
  }
  feed_->receive(worker, request);
}

void StreamRun::receive(int worker, const protocol::Findings& findings) {
  if (findings.stream != number_) return;
  negative_state_ = std::max(negative_state_, findings.negative_state);
  worker_checks_best_ = worker_checks_best_ || findings.checks_best;
  try {
    auditor_.receive(ranks_[worker], findings);
  } catch (const Error&) {
    hold();  // That worker's states are about to follow.
    throw;
  }
}

void StreamRun::synced(std::int64_t end) {
  if (store_ == nullptr) return;
  if (sync_points_.add(end - std::exchange(synced_, end)))
    store_->add_fact(sync_fact, sync_points_.text());
  store_->confirm();
}

bool StreamRun::poll(bool pumping) {
  const double time = now();
  window_.retire(pipeline_.finished());
  bool worked = feed_->poll(time, pumping);
  while (submit_block(time)) worked = true;
  if (watch_.poll(time, window_.handed_on(), window_.retired() < plan_.info.states)) {
    watch_.log_stall(time, feed_->awaited_ranks(),
                     pipeline_.reducer_starting() ? "the GPU to start" : "the reducer or the disk");
  }
  if (watch_.progress_due(time)) watch_.log_progress(read(time), !gpu().empty());
  return worked;
}

bool StreamRun::submit_block(double time) {
  const Range range = window_.next(plan_.block_states);
  if (held_ || range.states() <= 0 || !pipeline_.has_room()) return false;
  const bool full = range.states() == plan_.block_states || range.end < window_.whole() ||
                    range.end == window_.limit();
  // A resume that is going to be refused should be so at once.
  const bool awaited =
      range.first < writer_.resumed_states() || (range.first < hurried_ && range.end >= hurried_);
  if (!full && !awaited && time < last_block_ + flush_seconds) return false;
  window_.hand_on(range.end);
  pipeline_.submit(range, {std::exchange(last_block_, time), time});
  return true;
}

Reading StreamRun::read(double time) const {
  return {time,
          writer_.states_done(),
          frame_bytes_ + feed_->direct_bytes(),
          receiving_seconds_,
          pipeline_.reducing_seconds(),
          pipeline_.storing_seconds()};
}

std::string StreamRun::gpu() const {
  return plan_.needs_reducer() && !pipeline_.reducer_starting() ? pipeline_.gpu() : "";
}

Progress StreamRun::progress() const { return watch_.progress(read(now()), !gpu().empty()); }

Summary StreamRun::close(std::int64_t states) {
  if (store_ != nullptr) {
    store_->add_fact("device", device_of(plan_, pipeline_));
    if (!sync_points_.empty()) store_->add_fact(sync_fact, sync_points_.text());
    store_->close_stream(states);
  }
  feed_->close();
  Summary summary = writer_.summary();
  summary.seconds = watch_.log_close(read(now()), !gpu().empty());
  warn_of_negatives(summary);
  return summary;
}

/// An even number of negative factors leaves no trace in a state's result.
void StreamRun::warn_of_negatives(const Summary& summary) const {
  const std::int64_t state = std::max(writer_.negative_state(), negative_state_);
  if (state < 0 || summary.best_state < 0 || worker_checks_best_ || !announced()) return;
  log::warning("negative",
               fmt::format("{}: state {} has a negative factor, so the best state may owe its "
                           "place to an even number of them. If the factors are densities, give 0 "
                           "or NaN in place of a negative one",
                           plan_.info.name, state),
               {{"stream", plan_.info.name}, {"state", state}});
}

}  // namespace prodstream::detail
