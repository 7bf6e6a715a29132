#include "models/driver/piece_worker.hpp"

#include <utility>

namespace prodstream::detail {
namespace {

/// A host whose calls last this long leaves the others without work for much of the time.
constexpr double starving_seconds = 0.1;
/// With fewer workers than this, its own share is still worth more than what they lose.
constexpr std::size_t workers_worth_serving = 4;
/// Finished states wait no longer for the rest of their piece, which may be far costlier than they.
constexpr double unsent_seconds = 0.3;

RowShape shape_of(const protocol::Open& stream, std::int64_t shard) {
  return protocol::shard_shape(stream.info, stream.fold, stream.shards, shard);
}

}  // namespace

PieceWorker::PieceWorker(Link& link, Computer& computer, StateSpace& space,
                         const protocol::Open& stream)
    : link_(link),
      computer_(computer),
      stream_(stream),
      opened_(link.open(stream)),
      sender_(link, computer) {
  if (!opened_.stored_parameters.empty() &&
      opened_.stored_parameters.front() != space.digest_of_first(opened_.stored_states)) {
    fail(
        "cannot resume stream '{}': the parameter table changed, and does not begin with the {} "
        "stored states. Put new states after those, or write to another file",
        stream.info.name, opened_.stored_states);
  }
  const Extent extent = shape_of(stream, 0).extent(opened_.largest_piece);
  for (Memory& memory : std::span(memory_).first(stream.uses_gpu ? 2 : 1)) {
    memory = Memory::allocate(extent.bytes());
    memory.prefer_huge_pages(extent.dense);
  }
  computer.begin(opened_, {.send_written = [this] { sender_.send_written(); },
                           .progress =
                               [this] {
                                 double time = now();
                                 return progress(0, time);
                               }});
}

protocol::Closed PieceWorker::run() {
  while (!closed_) {
    std::optional<protocol::Assignment> piece;
    const auto answered = [&] {
      if (!closed_) closed_ = link_.take<protocol::Closed>();
      if (!closed_ && !retired_ && !piece) piece = link_.take<protocol::Assignment>();
      return closed_ || piece;
    };
    finish(answered);
    link_.wait_until(answered);
    if (piece) compute(*piece);
  }
  computer_.check_best(closed_->summary);
  link_.send(protocol::Left{});
  link_.stream().closed();
  link_.flush();
  return *closed_;
}

void PieceWorker::compute(const protocol::Assignment& piece) {
  if (std::exchange(shard_, piece.shard) != piece.shard) finish();
  protocol::Frame header{opened_.stream, piece.shard, piece.range};
  double time = now();
  if (computer_.load(piece.shard)) header.loading_seconds = now() - time;
  time += header.loading_seconds;

  if (stream_.uses_gpu) std::swap(memory_[0], memory_[1]);
  const RowShape shape = shape_of(stream_, piece.shard);
  Ring ring(shape, piece.range.first, opened_.largest_piece, memory_[0].data(),
            memory_[0].data() + shape.extent(opened_.largest_piece).dense);
  sender_.expect(header, ring);
  double sent_at = time;
  for (std::int64_t first = piece.range.first; first < piece.range.end;) {
    Range rest{first, piece.range.end};
    if (first < opened_.stored_states) {  // One from anywhere stands in this one's place.
      const std::int64_t state = opened_.checked_states[first - opened_.first_state];
      rest = {state, state + 1};
    }
    ring.move_origin(rest.first - (first - piece.range.first));
    const double start = time;
    const std::int64_t states = computer_.compute(rest, ring, time);
    const double call_seconds = time - start;
    if (const double probing = computer_.audit(); probing > 0) {
      if (closed_ || retired_) return;
      sender_.leave_out(probing);
      time += probing;
    }
    first += states;
    sender_.count_given(states);
    sender_.send_written();
    if (stream_.audited && time - sent_at > unsent_seconds) {
      sender_.send_early();
      sent_at = time;
    }
    if (first == piece.range.end || sent_at == time) progressed_at_ = 0;
    if (!progress(call_seconds, time)) return;
  }
}

/// It does not sleep, since a GPU has work for a few milliseconds only.
void PieceWorker::finish(const std::function<bool()>& interrupted) {
  while (sender_.waits() && !interrupted()) {
    computer_.collect();
    sender_.send_written();
    link_.progress();
  }
}

/// Moves the last piece's send on, and a hosted aggregator. Returns whether to go on computing:
/// another worker may have finished the job. `time` is now(), before and after.
bool PieceWorker::progress(double call_seconds, double& time) {
  if (link_.hosts() && !stream_.uses_gpu && call_seconds > starving_seconds &&
      link_.roster().workers().size() >= workers_worth_serving && ++long_calls_ > 1) {
    link_.send(
        protocol::Note{"stops computing: it hosts the aggregator, and its calls are so long that "
                       "the others would wait for it"});
    link_.send(protocol::Retire{});
    retired_ = true;
  }
  if (time - progressed_at_ > 200e-6) {
    // The host serves all who are waiting, but leaves itself time to compute.
    for (int round = 0; link_.progress() && link_.hosts() && round < 256; ++round) continue;
    time = progressed_at_ = now();
    if (!closed_) closed_ = link_.take<protocol::Closed>();
  }
  return !closed_ && !retired_;
}

}  // namespace prodstream::detail
