#include "worker/job/notices.hpp"

namespace prodstream::detail {
namespace {

constexpr int notice_tag = 1;

}  // namespace

Notices::Notices(MPI_Comm peers, int rank)
    : rank_(rank),
      next_(peers == MPI_COMM_NULL ? MPI_PROC_NULL
                                   : (mpi::rank_in(peers) + 1) % mpi::size_of(peers)),
      outbox_({peers, notice_tag}),
      inbox_({peers, notice_tag}, MPI_ANY_SOURCE) {}

void Notices::announce(std::string_view call) {
  if (next_ == MPI_PROC_NULL) return;
  Notice notice{.rank = rank_, .steps = steps_};
  call.copy(notice.call, sizeof notice.call - 1);
  Bytes message = outbox_.blank();
  append(message, &notice, 1);
  outbox_.send(next_, std::move(message));
  if (early_.empty()) {
    ++unheard_;
  } else {
    early_.pop_front();
  }
  poll();
}

void Notices::poll() {
  outbox_.poll();
  inbox_.poll([&](int /*sender*/, const Bytes& message) {
    if (unheard_ > 0) {
      --unheard_;
    } else {
      std::memcpy(&early_.emplace_back(), message.data(), sizeof(Notice));
    }
  });
}

const Notices::Notice* Notices::stray() const {
  return !early_.empty() && early_.front().steps < steps_ ? &early_.front() : nullptr;
}

}  // namespace prodstream::detail
