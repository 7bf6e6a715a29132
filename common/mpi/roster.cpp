#include "common/mpi/roster.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/limits.hpp"
#include "common/shared_memory.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

/// The count in an environment variable: 0 if it is not set, and -1 if it is no count.
std::int64_t setting(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') return 0;
  char* end = nullptr;
  const std::int64_t count = std::strtoll(text, &end, 10);
  return *end == '\0' && count > 0 ? count : -1;
}

const char* doing(Role role) {
  return role == Role::model_worker ? "runs a model"
         : role == Role::leaving    ? "has called MPI_Finalize"
                                    : "pushes rows";
}

void warn_of_missing_ranks(int rank, int size, Role role) {
  std::vector<int> others(size);
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, rank);
  warn(
      "rank {} is waiting for {} to {} too. Every rank of the communicator has to; to work on this "
      "rank alone, give it MPI_COMM_SELF",
      rank, format_ranks(others), role == Role::model_worker ? "call run_model" : "make a Job");
}

}  // namespace

Roster::Roster(MPI_Comm comm, Hello hello) : rank_(comm == MPI_COMM_NULL ? 0 : mpi::rank_in(comm)) {
  gethostname(hello.host, sizeof hello.host - 1);
  hellos_.assign(comm == MPI_COMM_NULL ? 1 : mpi::size_of(comm), hello);
  if (!alone()) {
    join(comm, hello.role);
    mpi::check(MPI_Allgather(&hello, sizeof hello, MPI_BYTE, hellos_.data(), sizeof hello, MPI_BYTE,
                             comm_.get()));
  }

  std::vector<int> aggregators;
  for (int rank = 0; rank < std::ssize(hellos_); ++rank) {
    (hellos_[rank].works() ? workers_ : aggregators).push_back(rank);
  }
  if (!aggregators.empty()) aggregator_ = aggregators.front();
  problem_ = find_problem(aggregators);
  if (problem_.empty()) find_groups();
  if (!problem_.empty() || alone()) return;
  // MPI_Comm_split would count as the program's own collective on MPI_COMM_WORLD.
  mpi::check(PMPI_Comm_split(comm, hello.works() ? 0 : MPI_UNDEFINED, rank_, worker_comm_.out()));
}

void Roster::join(MPI_Comm comm, Role role) {
  MPI_Request request = MPI_REQUEST_NULL;
  mpi::check(MPI_Comm_idup(comm, comm_.out(), &request));
  // Any rank may be the only one here, so each has its turn to speak. An aggregator has a log.
  const bool speaks = role == Role::worker || role == Role::model_worker;
  double warn_at = speaks ? now() + 10 + rank_ : HUGE_VAL;
  poll_until([&] {
    if (now() > warn_at) {
      warn_of_missing_ranks(rank_, static_cast<int>(hellos_.size()), role);
      warn_at = HUGE_VAL;
    }
    return mpi::test(request);
  });
  mpi::check(MPI_Comm_set_errhandler(comm_.get(), MPI_ERRORS_RETURN));
}

std::string Roster::find_problem(const std::vector<int>& aggregators) const {
  const Hello& first = hellos_.front();
  for (std::size_t rank = 1; rank < hellos_.size(); ++rank) {
    const Hello& other = hellos_[rank];
    if (other.protocol_version != first.protocol_version ||
        std::memcmp(other.release, first.release, sizeof first.release) != 0) {
      return fmt::format(
          "library versions differ: rank 0 has prodstream {} (protocol {}), but rank {} has {} "
          "(protocol {}). Use one installation for every program on the launch line",
          first.release, first.protocol_version, rank, other.release, other.protocol_version);
    }
  }
  if (aggregators.size() > 1) {
    return fmt::format("{} are all aggregators, and a job takes one. Launch it like this: {}",
                       format_ranks(aggregators), launch_line);
  }
  if (workers_.empty()) {
    return fmt::format(
        "the aggregator has no workers. Launch both on one line, with the mpirun of the MPI that "
        "they were built with: {}",
        launch_line);
  }
  for (const int rank : workers_) {
    const Role role = hellos_[rank].role;
    if (role == hellos_[workers_.front()].role) continue;
    return fmt::format("rank {} {} and rank {} {}; all workers must do the same", workers_.front(),
                       doing(workers_role()), rank, doing(role));
  }
  return {};
}

void Roster::find_groups() {
  struct Place {
    std::uint64_t node = node_key();
    std::int64_t node_size = setting("PRODSTREAM_NODE_SIZE");
    std::int64_t group_size = setting("PRODSTREAM_GROUP_SIZE");
  };
  const Place own;
  std::vector<Place> places(hellos_.size(), own);
  if (!alone()) {
    mpi::check(MPI_Allgather(&own, sizeof own, MPI_BYTE, places.data(), sizeof own, MPI_BYTE,
                             comm_.get()));
  }
  const Place& first = places[workers_.front()];  // Its settings hold for all.
  if (first.node_size < 0 || first.group_size < 0) {
    problem_ = "PRODSTREAM_GROUP_SIZE and PRODSTREAM_NODE_SIZE are whole numbers from 1 up";
    return;
  }
  struct Node {
    int first_rank = 0;
    std::int64_t workers = 0;
    std::size_t group = 0;
  };
  const std::int64_t group_size =
      first.group_size > 0 ? std::min(first.group_size, limits::group) : limits::group;
  std::map<std::uint64_t, Node> nodes;
  nodes_.resize(hellos_.size());
  for (int worker = 0; worker < std::ssize(workers_); ++worker) {
    const int rank = workers_[worker];
    Node& node = nodes[places[rank].node];
    if (node.workers == 0 || node.workers == first.node_size) node = {rank};
    if (node.workers++ == 0 || std::ssize(groups_[node.group]) == group_size) {
      node.group = groups_.size();
      groups_.emplace_back();
    }
    groups_[node.group].push_back(worker);
    nodes_[rank] = node.first_rank;
  }
  if (aggregator_ < 0) return;
  const auto node = nodes.find(places[aggregator_].node);
  const bool alone = node == nodes.end() || first.node_size > 0;
  nodes_[aggregator_] = alone ? aggregator_ : node->second.first_rank;
}

bool Roster::checking() const {
  return aggregator_ >= 0 && hellos_[aggregator_].role == Role::checking_aggregator;
}

int Roster::local_rank() const {
  return static_cast<int>(std::ranges::count_if(
      workers_, [&](int worker) { return worker < rank_ && host(worker) == host(rank_); }));
}

}  // namespace prodstream::detail
