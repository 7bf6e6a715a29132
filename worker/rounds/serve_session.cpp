#include "worker/rounds/serve_session.hpp"

#include "worker/guards/collectives.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {

ServeSession::ServeSession(Rounds& rounds) : rounds_(rounds) {
  if (worker_count(rounds.link()) == 1) return;
  watch_collectives();
  set_waiting_workers(&rounds.link());
}

ServeSession::~ServeSession() { set_waiting_workers(nullptr); }

void ServeSession::stop(const std::function<void()>& last_check) {
  set_waiting_workers(nullptr);
  if (worker_count(rounds_.link()) == 1) return;
  last_check();
  rounds_.send_points(std::nullopt);
}

void ServeSession::leave(const std::function<void()>& last_check) noexcept {
  Link& link = rounds_.link();
  if (link.inherited() || !link.ending().active()) return;
  if (std::uncaught_exceptions() > exceptions_at_start_) {
    set_waiting_workers(nullptr);
    return link.ending().report_failed_call(
        "an exception was thrown out of the scope of its prodstream::Server");
  }
  try {
    stop(last_check);
  } catch (const std::exception& error) {
    link.ending().report_unreturned(error.what());
  }
}

}  // namespace prodstream::detail
