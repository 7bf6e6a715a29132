#include "worker/job/host.hpp"

#include <dlfcn.h>

#include "common/fail.hpp"
#include "common/stop_signals.hpp"
#include "worker/job/process_hooks.hpp"
#include "worker/job/sibling_library.hpp"

namespace prodstream::detail {

Host::Host(const Roster& roster, const AggregatorOptions& options)
    : roster_(roster), options_(options), channels_(roster) {}

void Host::start_aggregator() {
  void* entry = sibling_symbol(PRODSTREAM_AGGREGATOR_LIBRARY, host_entry_name);
  if (entry == nullptr) {
    fail(
        "no aggregator was launched, and this worker cannot host one: {}. Install "
        "prodstream-aggregator on this node, or launch one like this: {}",
        dlerror(), launch_line);
  }
  channels_.replay();
  aggregator_.reset(
      reinterpret_cast<HostEntry*>(entry)({roster_, channels_, StopSignal::received}, options_));
}

bool Host::pump() {
  if (aggregator_) return aggregator_->pump();
  const bool worked =
      channels_.receive([this](int worker, const auto& request, const Bytes& message) {
        receive(worker, request, message);
      });
  if (failure_) {
    failure_->tell_others();
    if (const auto returns = failure_->error_returns())
      conclude(*returns ? 0 : exit_status::failed);
  } else if (finishing_ranks_.size() == roster_.workers().size()) {
    conclude(0);
  } else if (opening_rank_ && !finishing_ranks_.empty()) {
    fail_job(fmt::format("rank {} opened a stream while rank {} finished the job; all workers must "
                         "make the same calls",
                         *opening_rank_, finishing_ranks_.front()),
             protocol::Others::may_be_elsewhere);
  }
  channels_.send();
  return worked;
}

void Host::receive(int worker, const protocol::Request& request, const Bytes& message) {
  const int rank = roster_.workers()[worker];
  if (const auto* failure = std::get_if<protocol::Failure>(&request)) {
    fail_job(fmt::format("rank {}: {}", rank, failure->cause), failure->others)
        .report(worker, failure->others);
  } else if (failure_) {
    if (std::holds_alternative<protocol::Acknowledge>(request)) failure_->acknowledge(worker);
  } else {
    if (std::holds_alternative<protocol::Finish>(request)) finishing_ranks_.push_back(rank);
    if (std::holds_alternative<protocol::Open>(request)) opening_rank_ = rank;
    channels_.hold(worker, message);
  }
}

FailureHandshake& Host::fail_job(const std::string& cause, protocol::Others others) {
  if (failure_) return *failure_;
  print_error(cause);
  return failure_.emplace(roster_, channels_, cause, others, options_.patience_or_default());
}

void Host::conclude(int abort_status) {
  if (!std::exchange(concluded_, true)) channels_.reply_to_all(protocol::Finished{abort_status});
}

}  // namespace prodstream::detail
