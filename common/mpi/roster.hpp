#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/mpi/calls.hpp"
#include "common/mpi/channel.hpp"
#include "common/protocol.hpp"
#include "common/version.hpp"

namespace prodstream::detail {

enum class Role : std::uint32_t {
  worker,
  aggregator,
  checking_aggregator,
  model_worker,
  leaving,  ///< A worker in MPI_Finalize, whose launched aggregator waits for another job.
};

/// What each rank tells all others first. Its layout never changes, so that any two versions can
/// tell that they differ.
struct Hello {
  Role role = Role::worker;
  std::uint32_t protocol_version = protocol::version;
  char release[24] = PRODSTREAM_VERSION;
  char host[64] = {};

  [[nodiscard]] bool works() const {
    return role != Role::aggregator && role != Role::checking_aggregator;
  }
};

constexpr std::string_view launch_line =
    "mpirun -n 4 ./your-program : -n 1 prodstream-aggregator -o results.h5";

/// Why start-up may be taking long.
constexpr std::string_view handshake_wait =
    "still waiting for every rank of the launch line to call MPI_Init and make its "
    "prodstream::Job. A large job may just be slow to start, but a program on the line that never "
    "calls prodstream, or a collective on MPI_COMM_WORLD before the Job, makes this wait for ever";

/// The handshake, and who it found.
class Roster {
 public:
  /// Collective over `comm`. With a null one, or one of a single rank, the job makes no MPI call.
  Roster(MPI_Comm comm, Hello hello);

  /// Why these ranks cannot work together, or empty. It is the same on every rank.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  [[nodiscard]] mpi::Channel requests() const { return channel(protocol::request_tag); }
  [[nodiscard]] mpi::Channel replies() const { return channel(protocol::reply_tag); }
  /// The workers' communicator for the program's own use.
  [[nodiscard]] MPI_Comm worker_comm() const {
    return alone() ? MPI_COMM_SELF : worker_comm_.get();
  }
  /// For a job that is aborted, and may leave messages behind.
  void abandon() {
    comm_.abandon();
    worker_comm_.abandon();
  }

  /// Whether this process is the whole job.
  [[nodiscard]] bool alone() const { return hellos_.size() == 1; }
  [[nodiscard]] Role workers_role() const { return hellos_[workers_.front()].role; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int aggregator() const { return aggregator_; }  ///< The first, or -1.
  /// Where requests go: the launched aggregator, or else the first worker, which hosts one.
  [[nodiscard]] int server() const { return aggregator_ >= 0 ? aggregator_ : workers_.front(); }
  [[nodiscard]] bool hosted() const { return aggregator_ < 0; }
  [[nodiscard]] const std::vector<int>& workers() const { return workers_; }
  [[nodiscard]] std::string host(int rank) const { return hellos_.at(rank).host; }
  [[nodiscard]] bool checking() const;
  /// A worker's place in workers().
  [[nodiscard]] int worker_of(int rank) const {
    return aggregator_ >= 0 && rank > aggregator_ ? rank - 1 : rank;
  }

  /// Whether two ranks can attach each other's Memory. PRODSTREAM_NODE_SIZE cuts a node into
  /// pretended ones of so many workers, and gives a launched aggregator one of its own.
  [[nodiscard]] bool share_node(int rank, int other) const { return nodes_[rank] == nodes_[other]; }
  /// The workers, by their places in workers(), in the groups that merge through shared memory:
  /// those of a node, or PRODSTREAM_GROUP_SIZE of them. The first group holds the first worker.
  [[nodiscard]] const std::vector<std::vector<int>>& groups() const { return groups_; }

  /// This worker's place among the workers on its host.
  [[nodiscard]] int local_rank() const;

 private:
  [[nodiscard]] std::string find_problem(const std::vector<int>& aggregators) const;
  void join(MPI_Comm comm, Role role);
  void find_groups();
  [[nodiscard]] mpi::Channel channel(protocol::Tag tag) const {
    return {comm_.get(), tag, rank_, &loopbacks_[tag == protocol::reply_tag ? 1 : 0]};
  }

  mpi::Communicator comm_;  ///< A private copy, whose calls return their errors.
  mpi::Communicator worker_comm_;
  int rank_;
  int aggregator_ = -1;
  std::vector<Hello> hellos_;
  std::vector<int> workers_;
  std::vector<int> nodes_;  ///< For each rank, the first that it shares a node with.
  std::vector<std::vector<int>> groups_;
  std::string problem_;
  mutable std::array<mpi::Loopback, 2> loopbacks_;
};

}  // namespace prodstream::detail
