#pragma once

#include <array>

#include "models/driver/piece_sender.hpp"
#include "models/driver/state_space.hpp"

namespace prodstream::detail {

/// Opens a model's stream, and computes the pieces that the aggregator assigns until it is closed.
class PieceWorker {
 public:
  PieceWorker(Link& link, Computer& computer, StateSpace& space, const protocol::Open& stream);
  protocol::Closed run();

 private:
  void compute(const protocol::Assignment& piece);
  void finish(const std::function<bool()>& interrupted = [] { return false; });
  bool progress(double call_seconds, double& time);

  Link& link_;
  Computer& computer_;
  const protocol::Open& stream_;
  protocol::Opened opened_;
  /// Each for one piece of any shard. A GPU is given a piece before it has finished the last.
  std::array<Memory, 2> memory_;
  PieceSender sender_;
  std::int64_t shard_ = 0;
  double progressed_at_ = 0;
  int long_calls_ = 0;  ///< One alone may be the model's start-up.
  bool retired_ = false;
  std::optional<protocol::Closed> closed_;
};

}  // namespace prodstream::detail
