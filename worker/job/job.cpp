#include "prodstream/prodstream.hpp"
#include "worker/job/connect.hpp"
#include "worker/job/link.hpp"
#include "worker/rounds/rounds.hpp"
#include "worker/stream/push_stream.hpp"

namespace prodstream {

using namespace detail;

namespace {

MPI_Comm required(MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) return comm;
  fail(
      "make a prodstream::Job between MPI_Init and MPI_Finalize, on a communicator that is not "
      "null");
}

}  // namespace

Job::Job(MPI_Comm comm, const JobOptions& options)
    : link_(connect(required(comm), Role::worker, parse_job_options(options))),
      rounds_(std::make_unique<Rounds>(*link_)) {}
Job::Job(Job&&) noexcept = default;

Job::~Job() {
  if (!link_ || link_->inherited() || !link_->ending().active()) return;
  if (std::uncaught_exceptions() > 0) {
    link_->ending().report("an exception was thrown out of the scope of its prodstream::Job");
  } else {
    link_->ending().leave();
  }
}

MPI_Comm Job::workers() const { return link_->roster().worker_comm(); }

AggregatorInfo Job::aggregator() const {
  const int rank = link_->roster().aggregator();
  if (rank < 0) return {};
  const CallScope in_call(*link_);
  link_->ending().require_active("aggregator");
  return {rank, link_->roster().host(rank),
          link_->ask<protocol::Description>(protocol::Describe{}).gpu};
}

int Job::local_rank() const { return link_->roster().local_rank(); }

void Job::log(std::string_view text) {
  const CallScope in_call(*link_);
  link_->ending().require_active("log");
  if (!link_->has_aggregator()) return;
  link_->send(protocol::Note{std::string(text)});
  link_->progress();
}

Stream Job::open(const StreamOptions& options) {
  const CallScope in_call(*link_);
  return Stream(new PushStream(link_, options));
}

void Job::finish() {
  const CallScope in_call(*link_);
  link_->ending().finish();
}

void Job::abort(std::string_view cause) {
  if (link_->inherited()) abort_world(cause);
  link_->ending().abort(std::string(cause));
}

}  // namespace prodstream
