#include "worker/job/check.hpp"

#include <cstdlib>

#include "common/node.hpp"
#include "common/transport/owned_ring.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {

void take_part_in_check(Link& link) {
  constexpr std::int64_t states = protocol::probe_bytes / 8;
  OwnedRing zeros({{{Op::sum, 1}}, false}, 0, states);
  // Each frame waits for its answer but one, so that they cannot pile up at the aggregator.
  link.send_frame({.range = {0, states}}, *zeros);
  for (int left = protocol::probe_messages(worker_count(link)); left > 0; --left) {
    if (left > 1) link.send_frame({.range = {0, states}}, *zeros);
    link.await<protocol::Room>(HUGE_VAL);
  }
  link.send(protocol::Checked{count_gpus()});
  link.wait_until([&] { return link.sends_in_flight() == 0; });
  link.ending().end_unstarted();
  mpi::finalize(false);
  std::exit(EXIT_SUCCESS);
}

}  // namespace prodstream::detail
