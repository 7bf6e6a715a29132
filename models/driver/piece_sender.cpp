#include "models/driver/piece_sender.hpp"

#include <utility>

#include "common/transport/blame.hpp"

namespace prodstream::detail {
namespace {

void sign(const Ring& ring, Range range, int rank) {
  if (!ring.shape().folded) return;
  Blame own;
  own.add(rank);
  for (std::size_t output = 0; output < ring.shape().parts.size(); ++output) {
    each_spoiling(ring.shape().parts[output].op, ring.at(output, range.first).values,
                  range.states(), [&](std::int64_t, double* partial) { own.write_to(partial); });
  }
}

}  // namespace

void PieceSender::expect(const protocol::Frame& piece, const Ring& ring) {
  pieces_.push_back({piece, ring, now()});
}

void PieceSender::send_written() {
  while (!pieces_.empty()) {
    Piece& piece = pieces_.front();
    const std::int64_t rest = piece.rest.range.states();
    const std::int64_t states =
        std::min(rest, protocol::model_frame_states(piece.ring.shape().state_extent().dense));
    if (computer_.written_states(given_) < sent_ + states) return;
    send(piece, states);
    if (states == rest) pieces_.pop_front();
  }
}

void PieceSender::send_early() {
  send_written();
  if (sent_ < given_) send(pieces_.front(), given_ - sent_);
}

void PieceSender::send(Piece& piece, std::int64_t states) {
  protocol::Frame frame = piece.rest;
  frame.range.end = piece.rest.range.first += states;
  frame.more = frame.range.end < piece.rest.range.end ? 1 : 0;
  if (frame.more == 0) {
    // A GPU is given a piece while it is still at work on the one before.
    const double start = std::max(piece.since, std::exchange(finished_at_, now()));
    frame.computing_seconds = finished_at_ - start;
  }
  frame.gpu_states = std::min(computer_.gpu_states() - sent_from_gpu_, states);
  sent_from_gpu_ += frame.gpu_states;
  sent_ += states;
  sign(piece.ring, frame.range, link_.roster().rank());
  link_.send_frame(frame, piece.ring);
}

}  // namespace prodstream::detail
