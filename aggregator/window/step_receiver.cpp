#include "aggregator/window/step_receiver.hpp"

#include <algorithm>

#include "common/transport/frame.hpp"

namespace prodstream::detail {
namespace {

/// Networks that match in hardware, such as Slingshot, have room for some thousands of receives.
constexpr std::int64_t most_posted = 1024;
constexpr std::int64_t most_steps_ahead = 16;
/// Smaller planes go in one frame, since copying them is faster than sending each.
constexpr std::int64_t least_plane_bytes = 12 << 10;

// MPICH on UCX never ends a receive from any source whose message has come before it.
#ifdef MPICH_VERSION
constexpr bool may_post_for_any_source = false;
#else
constexpr bool may_post_for_any_source = true;
#endif
/// Steps mostly come in order, so the other polls stop looking at the first that has not.
constexpr int polls_a_full_search = 64;

}  // namespace

StepReceiver::StepReceiver(const Roster& roster, const StreamPlan& plan, const WindowRings& rings,
                           Window& window, const std::vector<bool>& remote)
    : comm_(roster.requests().comm),
      plan_(plan),
      rings_(rings),
      window_(window),
      origin_(window.retired()) {
  std::int64_t planes = 0;
  for (std::int64_t index = 0; index < std::ssize(plan.sources); ++index) {
    const SourcePlan& source = plan.sources[index];
    const std::int64_t own_planes = plane_count(source.shape);
    if (!remote[index] || std::ranges::count(source.ranks, roster.rank()) > 0 ||
        source.shape.extent(plan.step).dense < (own_planes - 1) * least_plane_bytes) {
      continue;
    }
    senders_.push_back({index,
                        source.ranks.size() == 1 ? source.ranks.front() : MPI_ANY_SOURCE,
                        {protocol::first_plane_tag + static_cast<int>(planes)},
                        static_cast<int>(own_planes),
                        0});
    planes += own_planes;
  }
  const std::int64_t window_steps = plan.window_states / plan.step;
  if (planes > most_posted ||
      protocol::first_plane_tag + planes * window_steps > protocol::last_tag)
    senders_.clear();
  if (senders_.empty() || planes == 0) return;
  depth_ = std::min({most_posted / planes, most_steps_ahead, window_steps});
  for (Sender& sender : senders_) {
    sender.tags.a_step = static_cast<int>(planes);
    sender.first_request = slot_of_request_.size();
    for (std::size_t slot = 0; slot < depth_; ++slot) {
      slot_of_request_.insert(slot_of_request_.end(), sender.planes, slots_.size());
      slots_.emplace_back();
    }
  }
  requests_.assign(slot_of_request_.size(), MPI_REQUEST_NULL);
  ended_.resize(requests_.size());
}

StepReceiver::~StepReceiver() {
  if (requests_.empty() || !mpi::running()) return;
  for (MPI_Request& request : requests_) {
    if (request != MPI_REQUEST_NULL) MPI_Cancel(&request);
  }
  // A step is still on its way only if the job has failed. MPI may yet write it to the window.
  int done = 0;
  MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE);
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  if (done == 0) new std::shared_ptr<Memory>(rings_.memory);
}

protocol::PlaneTags StepReceiver::tags_of(std::int64_t source) const {
  const auto sender = std::ranges::lower_bound(senders_, source, {}, &Sender::source);
  return sender != senders_.end() && sender->source == source ? sender->tags
                                                              : protocol::PlaneTags();
}

std::span<MPI_Request> StepReceiver::requests_of(std::size_t slot) {
  const Sender& sender = senders_[slot / depth_];
  return std::span(requests_).subspan(sender.first_request + slot % depth_ * sender.planes,
                                      sender.planes);
}

std::int64_t StepReceiver::poll() {
  if (senders_.empty()) return 0;
  int count = 0;
  mpi::check_unless_death(MPI_Testsome(mpi::as_count(std::ssize(requests_)), requests_.data(),
                                       &count, ended_.data(), MPI_STATUSES_IGNORE));
  std::int64_t bytes = 0;
  for (const int request : std::span(ended_).first(count == MPI_UNDEFINED ? 0 : count)) {
    const std::size_t slot = slot_of_request_[request];
    if (--slots_[slot].awaited_planes > 0) continue;
    const std::int64_t source = senders_[slot / depth_].source;
    window_.admit(source, slots_[slot].range);
    bytes += plan_.sources[source].shape.extent(slots_[slot].range.states()).dense;
  }
  cancel_overtaken();
  const bool full_search = ++polls_ % polls_a_full_search == 0;
  for (std::size_t index = 0; index < senders_.size(); ++index) {
    post(index);
    if (!may_post_for_any_source) find_senders(index, full_search);
  }
  return bytes;
}

void StepReceiver::post(std::size_t index) {
  Sender& sender = senders_[index];
  const std::int64_t delivered = window_.delivered(sender.source);
  for (;; ++sender.next_step) {
    const std::size_t slot = index * depth_ + sender.next_step % depth_;
    if (slots_[slot].awaited_planes > 0) return;
    const std::int64_t offset = sender.next_step * plan_.step;
    const Range range{origin_ + offset, std::min(origin_ + offset + plan_.step, plan_.info.states)};
    if (range.states() <= 0 || range.end > window_.limit()) return;
    if (range.first < delivered) continue;
    slots_[slot] = {range, sender.planes};
    if (sender.rank != MPI_ANY_SOURCE || may_post_for_any_source) start_receives(slot, sender.rank);
  }
}

int StepReceiver::tag_of(std::size_t slot, int plane) const {
  const std::int64_t offset = slots_[slot].range.first - origin_;
  return senders_[slot / depth_].tags.of(offset % plan_.window_states / plan_.step, plane);
}

void StepReceiver::start_receives(std::size_t slot, int rank) {
  const std::vector<std::span<std::byte>> planes =
      planes_of(rings_.sources[senders_[slot / depth_].source], slots_[slot].range);
  for (int plane = 0; plane < std::ssize(planes); ++plane) {
    mpi::check(MPI_Irecv(planes[plane].data(), mpi::as_count(std::ssize(planes[plane])), MPI_BYTE,
                         rank, tag_of(slot, plane), comm_, &requests_of(slot)[plane]));
  }
  slots_[slot].is_posted = true;
}

/// For the slots without receives: a step's first plane tells which member of its group sends it.
void StepReceiver::find_senders(std::size_t index, bool full_search) {
  for (std::size_t ahead = 0; ahead < depth_; ++ahead) {
    const std::size_t slot = index * depth_ + (senders_[index].next_step + ahead) % depth_;
    if (slots_[slot].awaited_planes == 0 || slots_[slot].is_posted) continue;
    int has_come = 0;
    MPI_Status status;
    mpi::check_unless_death(MPI_Iprobe(MPI_ANY_SOURCE, tag_of(slot, 0), comm_, &has_come, &status));
    if (has_come != 0) start_receives(slot, status.MPI_SOURCE);
    if (has_come == 0 && !full_search) return;
  }
}

void StepReceiver::cancel(std::size_t slot) {
  for (MPI_Request& request : requests_of(slot)) {
    if (request == MPI_REQUEST_NULL) continue;
    mpi::check(MPI_Cancel(&request));
    mpi::wait(request);
  }
  slots_[slot].awaited_planes = 0;
}

/// Those of steps that came as frames. One that is left might take the step a window later.
void StepReceiver::cancel_overtaken() {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].awaited_planes > 0 &&
        slots_[slot].range.first < window_.delivered(senders_[slot / depth_].source)) {
      cancel(slot);
    }
  }
}

void StepReceiver::cancel_all() {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].awaited_planes > 0) cancel(slot);
  }
  senders_.clear();
}

}  // namespace prodstream::detail
