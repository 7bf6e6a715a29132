#include "worker/job/link.hpp"

#include <filesystem>

#include "common/mpi/launcher.hpp"
#include "common/transport/frame.hpp"

namespace prodstream::detail {
namespace {

mpi::Communicator join_peers(const Roster& roster) {
  if (!roster.problem().empty()) {
    if (roster.hosted()) throw Error(roster.problem());
    mpi::await_abort(exit_status::failed);
  }
  mpi::Communicator peers;
  if (roster.workers().size() == 1) return peers;
  mpi::check(PMPI_Comm_dup(roster.worker_comm(), peers.out()));
  mpi::check(MPI_Comm_set_errhandler(peers.get(), MPI_ERRORS_RETURN));
  return peers;
}

}  // namespace

Link::Link(MPI_Comm comm, Role role, AggregatorOptions options)
    : roster_(comm, {.role = role}),
      options_(std::move(options)),
      peers_(join_peers(roster_)),
      outbox_(roster_.requests()),
      inbox_(roster_.replies(), roster_.server()),
      // A model's workers take no rounds.
      notices_(role == Role::worker ? peers() : MPI_COMM_NULL, roster_.rank()) {
  if (roster_.hosted() && !options_.output.empty()) {
    // The program may change its folder before its first stream.
    options_.output = std::filesystem::absolute(options_.output);
  }
  if (roster_.rank() != roster_.workers().front()) return;
  if (roster_.hosted()) {
    host_ = std::make_unique<Host>(roster_, options_);
  } else {
    send(protocol::Start{options_});
    poll_until([&] { return outbox_.poll(), sends_in_flight() == 0; });
  }
}

void Link::send(const protocol::Request& request) {
  outbox_.send(roster_.server(), protocol::encode(request, outbox_.blank()));
}

void Link::send_frame(const protocol::Frame& header, const Ring& ring) {
  Bytes frame = protocol::encode(header, outbox_.blank());
  write_body(ring, header.range, frame);
  outbox_.send(roster_.server(), std::move(frame));
}

bool Link::progress() {
  if (ending_.over()) return false;
  bool worked = host_ && host_->pump();
  outbox_.poll();
  worked |= inbox_.poll([&](int /*rank*/, Bytes& message) {
    protocol::Reply reply = protocol::decode_reply(message);
    // What is left of the last stream, such as an assignment, is void.
    if (std::holds_alternative<protocol::Opened>(reply)) replies_.clear();
    const bool has_body = std::holds_alternative<protocol::Fetched>(reply);
    replies_.emplace_back(std::move(reply), has_body ? std::move(message) : Bytes());
  });
  for (const int rank : inbox_.deaths()) aggregator_died_ |= rank == roster_.server();
  if (aggregator_died_) ending_.lose_aggregator();
  if (const auto failed = take<protocol::Failed>()) ending_.on_remote_failure(*failed);
  return worked;
}

bool Link::wait_until(const std::function<bool()>& done, double seconds) {
  const double deadline = now() + seconds;
  // A short stream's reply is due within this, and a sleep would end late.
  constexpr double awake_seconds = 1e-3;
  const double awake_until = now() + awake_seconds;
  for (Backoff backoff; !done();) {
    const bool drained = stream_.drain();
    if (progress() || drained) {
      backoff = {};
    } else if (now() < awake_until) {
      std::this_thread::yield();
    } else {
      backoff.pause();
    }
    if (now() > deadline) return done();
  }
  return true;
}

void Link::flush() {
  wait_until([&] { return all_sent(); }, 1);
}

protocol::Opened Link::open(protocol::Open request) {
  ending_.require_active("open");
  stream_.complete_deferred_close(HUGE_VAL);
  if (stream_.name()) {
    ending_.fail_job("opened stream '{}' while '{}' was still open; close that first",
                     request.info.name, *stream_.name());
  }
  if (host_ && !hosts()) {
    try {
      host_->start_aggregator();
    } catch (const Error& error) {
      ending_.fail_job("{}", error.what());
    }
    ending_.hold_process();
  }
  if (request.shards == 0) request.rings_id = memory_.offer(roster_, streams_);
  ++streams_;
  notices_.announce("open");
  send(request);
  // Short waits do not sleep. A GPU could do a whole scan during one pause of a long wait.
  const double seconds = request.uses_gpu ? 100e-6 : HUGE_VAL;
  std::optional<protocol::Opened> opened;
  while (!opened) opened = await<protocol::Opened>(seconds);
  stream_.opened(request.info.name);
  return *opened;
}

void Link::close() {
  if (ending_.failed()) peers_.abandon();  // A collective may be left half done.
  if (ending_.aborting()) return roster_.abandon();
  host_.reset();
}

}  // namespace prodstream::detail
