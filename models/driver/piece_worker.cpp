#include "models/driver/piece_worker.hpp"

#include <utility>

namespace prodstream::detail {
namespace {

/// A host whose calls last this long leaves the others without work for much of the time.
constexpr double starving_seconds = 0.1;
/// With fewer workers than this, its own share is still worth more than what they lose.
constexpr std::size_t workers_worth_serving = 4;

RowShape shape_of(const protocol::Open& stream, std::int64_t shard) {
  return protocol::shard_shape(stream.info, stream.fold, stream.shards, shard);
}

}  // namespace

PieceWorker::PieceWorker(Link& link, Computer& computer, const protocol::Open& stream)
    : link_(link),
      computer_(computer),
      stream_(stream),
      opened_(link.open(stream)),
      sender_(link, computer) {
  const Extent extent = shape_of(stream, 0).extent(opened_.largest_piece);
  for (Memory& memory : std::span(memory_).first(stream.uses_gpu ? 2 : 1)) {
    memory = Memory::allocate(extent.bytes());
    memory.prefer_huge_pages(extent.dense);
  }
  computer.meanwhile = [this] { sender_.send_written(); };
}

protocol::Closed PieceWorker::run() {
  while (!closed_) {
    std::optional<protocol::Assignment> piece;
    const auto answered = [&] {
      if (!closed_) closed_ = link_.take<protocol::Closed>();
      if (!closed_ && !retired_ && !piece) piece = link_.take<protocol::Assignment>();
      return closed_ || piece.has_value();
    };
    finish(answered);
    link_.wait_until(answered);
    if (piece) compute(*piece);
  }
  link_.send(protocol::Left{});
  link_.stream_closed();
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
  const std::int64_t checks_end = opened_.first_state + std::ssize(opened_.checked_states);
  for (std::int64_t first = piece.range.first; first < piece.range.end;) {
    Range batch{first, std::min(first + computer_.batch_states(), piece.range.end)};
    if (first < checks_end) {  // A stored state from anywhere stands in this one's place.
      const std::int64_t state = opened_.checked_states[first - opened_.first_state];
      batch = {state, state + 1};
    }
    ring.move_origin(batch.first - (first - piece.range.first));
    computer_.compute(batch, ring);
    first += batch.states();
    sender_.count_given(batch.states());
    sender_.send_written();
    if (first == piece.range.end) touched_at_ = 0;
    const double start = std::exchange(time, now());
    if (!keep_in_touch(time - start)) return;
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
/// another worker may have finished the job.
bool PieceWorker::keep_in_touch(double call_seconds) {
  if (link_.hosts() && !stream_.uses_gpu && call_seconds > starving_seconds &&
      link_.roster().workers().size() >= workers_worth_serving && ++long_calls_ > 1) {
    link_.send(
        protocol::Note{"stops computing: it hosts the aggregator, and its calls are so long that "
                       "the others would wait for it"});
    link_.send(protocol::Retire{});
    retired_ = true;
  }
  if (now() - touched_at_ > 200e-6) {
    // The host serves all who are waiting, but leaves itself time to compute.
    for (int round = 0; link_.progress() && link_.hosts() && round < 256; ++round) continue;
    touched_at_ = now();
    closed_ = link_.take<protocol::Closed>();
  }
  return !closed_ && !retired_;
}

}  // namespace prodstream::detail
