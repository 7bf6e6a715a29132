#pragma once

#include <deque>

#include "models/driver/computer.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Sends a worker's pieces as its computer writes them. A long piece goes in several frames, so
/// that it is being stored while its last states are computed.
class PieceSender {
 public:
  PieceSender(Link& link, const Computer& computer) : link_(link), computer_(computer) {}

  /// Call it before the computer is given the piece's states, which it will write to `ring`.
  void expect(const protocol::Frame& piece, const Ring& ring);
  /// Says that the computer has been given so many more of them.
  void count_given(std::int64_t states) { given_ += states; }
  void send_written();
  /// Sends all that the computer was given, which must be written, though it fills no frame.
  void send_early();
  /// These seconds were no part of the piece in hand.
  void leave_out(double seconds) {
    pieces_.back().since = std::max(pieces_.back().since, finished_at_) + seconds;
  }
  /// Whether the computer has states that it has not written.
  [[nodiscard]] bool waits() const { return computer_.written_states(given_) < given_; }

 private:
  struct Piece {
    protocol::Frame rest;  ///< Its range is what has not been sent.
    Ring ring;
    double since;
  };

  void send(Piece& piece, std::int64_t states);

  Link& link_;
  const Computer& computer_;
  std::deque<Piece> pieces_;
  // These count the states of all pieces.
  std::int64_t given_ = 0;
  std::int64_t sent_ = 0;
  std::int64_t sent_from_gpu_ = 0;
  double finished_at_ = 0;
};

}  // namespace prodstream::detail
