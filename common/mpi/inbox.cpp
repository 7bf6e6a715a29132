#include "common/mpi/inbox.hpp"

#include <algorithm>

namespace prodstream::detail::mpi {

Inbox::~Inbox() {
  // A receive is still in flight only if the job is failing. MPI may yet write to its buffer.
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new)
  if (!receives_.empty()) new std::list<Receive>(std::move(receives_));
}

bool Inbox::start_receive() {
  int found = 0;
  MPI_Message matched = MPI_MESSAGE_NULL;
  MPI_Status status;
  const int code = MPI_Improbe(sender_, channel_.tag, channel_.comm, &found, &matched, &status);
  if (!check_unless_death(code) || found == 0) return false;
  if (spare_.empty()) spare_.emplace_back();
  receives_.splice(receives_.end(), spare_, spare_.begin());
  Receive& receive = receives_.back();
  const int length = received_count(status, MPI_BYTE);
  receive.rank = status.MPI_SOURCE;
  receive.message.clear();
  resize(receive.message, length);
  receive.failed = !check_unless_death(
      MPI_Imrecv(receive.message.data(), length, MPI_BYTE, &matched, &receive.request));
  return true;
}

bool Inbox::poll_loopback(const Handler& handle) {
  constexpr std::size_t most_spare = 8;
  Loopback* own = channel_.loopback;
  if (own == nullptr || own->queued.empty()) return false;
  while (!own->queued.empty()) {
    Bytes message = std::move(own->queued.front());
    own->queued.pop_front();
    handle(channel_.own_rank, message);
    if (own->spare.size() < most_spare) own->spare.push_back(std::move(message));
  }
  return true;
}

bool Inbox::poll(const Handler& handle) {
  // Few at a time, so that each is still in the cache when it is handled.
  constexpr int most_new = 4;
  const bool from_self = sender_ == channel_.own_rank;
  bool worked = (from_self || sender_ == MPI_ANY_SOURCE) && poll_loopback(handle);
  if (from_self || channel_.comm == MPI_COMM_NULL) return worked;
  for (int started = 0; started < most_new && start_receive(); ++started) worked = true;

  waiting_.clear();
  for (auto next = receives_.begin(); next != receives_.end();) {
    const auto receive = next++;
    if (std::ranges::count(waiting_, receive->rank) > 0) continue;
    int whole = 0;
    if (receive->failed ||
        !check_unless_death(MPI_Test(&receive->request, &whole, MPI_STATUS_IGNORE))) {
      receives_.erase(receive);
    } else if (whole == 0) {
      waiting_.push_back(receive->rank);
    } else {
      spare_.splice(spare_.begin(), receives_, receive);
      if (spare_.size() > 2 * most_new) spare_.pop_back();
      handle(receive->rank, receive->message);
      worked = true;
    }
  }
  return worked;
}

std::vector<int> Inbox::deaths() {
  if (!sees_deaths_) return {};
  std::vector<int> ranks = acknowledge_deaths(channel_.comm);
  ranks.erase(ranks.begin(), ranks.begin() + static_cast<std::ptrdiff_t>(dead_));
  dead_ += ranks.size();
  return ranks;
}

}  // namespace prodstream::detail::mpi
