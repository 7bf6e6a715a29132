#include "worker/guards/collectives.hpp"

#include <link.h>

#include "worker/guards/watch.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {
namespace {

bool world_has_aggregator = false;
std::weak_ptr<Link> world_job;
std::atomic<Link*> served_job = nullptr;
std::atomic<void*> serving_thread = nullptr;

[[noreturn]] void refuse_world(const char* call) {
  const std::string cause = fmt::format(
      "the program called {} on MPI_COMM_WORLD, which includes the aggregator, so it would wait "
      "for ever. Use the job's workers() in its place, in libraries too",
      call);
  if (const std::shared_ptr<Link> link = world_job.lock()) link->ending().abort(cause);
  abort_world(fmt::format("rank {}: {}", mpi::rank_in(MPI_COMM_WORLD), cause));
}

bool includes_another_worker(MPI_Comm comm, const Link& link) {
  std::array groups{MPI_GROUP_NULL, MPI_GROUP_NULL, MPI_GROUP_NULL};
  auto& [called, workers, both] = groups;
  int shared = 0;
  mpi::check(MPI_Comm_group(comm, &called));
  mpi::check(MPI_Comm_group(link.peers(), &workers));
  mpi::check(MPI_Group_intersection(called, workers, &both));
  mpi::check(MPI_Group_size(both, &shared));
  for (MPI_Group& group : groups) mpi::check(MPI_Group_free(&group));
  return shared > 1;
}

void check(const char* call, MPI_Comm comm) {
  Link* served = serving_thread == __builtin_thread_pointer() ? served_job.load() : nullptr;
  const bool blocks = !std::string_view(call).starts_with("MPI_I");
  if (served != nullptr && served->ending().active() && blocks && comm != MPI_COMM_NULL &&
      includes_another_worker(comm, *served)) {
    served->ending().abort(fmt::format(
        "the program called {} on {} inside serve. The other workers wait there for its points, so "
        "it would wait for ever. "
        "If a sampler made the call, switch its own use of MPI off or give it MPI_COMM_SELF; "
        "otherwise make the call after serve",
        call, comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "a communicator of the workers"));
  }
  if (world_has_aggregator && comm == MPI_COMM_WORLD) refuse_world(call);
}

template <auto Function, std::size_t Comm>
using Refused = Watch<check, Function, Comm>;

/// How many files the process has loaded so far.
unsigned long long loaded_files() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t, void* out) {
        *static_cast<unsigned long long*>(out) = file->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace

void refuse_world_collectives(const std::shared_ptr<Link>& link) {
  world_has_aggregator = true;
  world_job = link;
  watch_collectives();
}

void set_waiting_workers(Link* link) {
  serving_thread.store(__builtin_thread_pointer(), std::memory_order_relaxed);
  served_job.store(link, std::memory_order_release);
}

void watch_collectives() {
  static std::atomic<unsigned long long> watched_files = 0;
  if (const auto files = loaded_files(); watched_files.exchange(files) == files) return;
  Redirections all;
  Refused<MPI_Barrier, 0>::add(all, "MPI_Barrier");
  Refused<MPI_Ibarrier, 0>::add(all, "MPI_Ibarrier");
  Refused<MPI_Bcast, 4>::add(all, "MPI_Bcast");
  Refused<MPI_Ibcast, 4>::add(all, "MPI_Ibcast");
  Refused<MPI_Reduce, 6>::add(all, "MPI_Reduce");
  Refused<MPI_Ireduce, 6>::add(all, "MPI_Ireduce");
  Refused<MPI_Allreduce, 5>::add(all, "MPI_Allreduce");
  Refused<MPI_Iallreduce, 5>::add(all, "MPI_Iallreduce");
  Refused<MPI_Reduce_scatter, 5>::add(all, "MPI_Reduce_scatter");
  Refused<MPI_Reduce_scatter_block, 5>::add(all, "MPI_Reduce_scatter_block");
  Refused<MPI_Scan, 5>::add(all, "MPI_Scan");
  Refused<MPI_Exscan, 5>::add(all, "MPI_Exscan");
  Refused<MPI_Gather, 7>::add(all, "MPI_Gather");
  Refused<MPI_Gatherv, 8>::add(all, "MPI_Gatherv");
  Refused<MPI_Allgather, 6>::add(all, "MPI_Allgather");
  Refused<MPI_Allgatherv, 7>::add(all, "MPI_Allgatherv");
  Refused<MPI_Scatter, 7>::add(all, "MPI_Scatter");
  Refused<MPI_Scatterv, 8>::add(all, "MPI_Scatterv");
  Refused<MPI_Alltoall, 6>::add(all, "MPI_Alltoall");
  Refused<MPI_Alltoallv, 8>::add(all, "MPI_Alltoallv");
  Refused<MPI_Comm_dup, 0>::add(all, "MPI_Comm_dup");
  Refused<MPI_Comm_split, 0>::add(all, "MPI_Comm_split");
  Refused<MPI_Comm_split_type, 0>::add(all, "MPI_Comm_split_type");
  Refused<MPI_Comm_create, 0>::add(all, "MPI_Comm_create");
  Refused<MPI_Cart_create, 0>::add(all, "MPI_Cart_create");
  Refused<MPI_Win_create, 4>::add(all, "MPI_Win_create");
  Refused<MPI_Win_allocate, 3>::add(all, "MPI_Win_allocate");
  Refused<MPI_Win_allocate_shared, 3>::add(all, "MPI_Win_allocate_shared");
  Refused<MPI_File_open, 0>::add<std::size_t>(all, "MPI_File_open");
#if MPI_VERSION >= 4  // mpi4py prefers the forms with large counts.
  Refused<MPI_Bcast_c, 4>::add(all, "MPI_Bcast_c");
  Refused<MPI_Ibcast_c, 4>::add(all, "MPI_Ibcast_c");
  Refused<MPI_Reduce_c, 6>::add(all, "MPI_Reduce_c");
  Refused<MPI_Ireduce_c, 6>::add(all, "MPI_Ireduce_c");
  Refused<MPI_Allreduce_c, 5>::add(all, "MPI_Allreduce_c");
  Refused<MPI_Iallreduce_c, 5>::add(all, "MPI_Iallreduce_c");
  Refused<MPI_Reduce_scatter_c, 5>::add(all, "MPI_Reduce_scatter_c");
  Refused<MPI_Reduce_scatter_block_c, 5>::add(all, "MPI_Reduce_scatter_block_c");
  Refused<MPI_Scan_c, 5>::add(all, "MPI_Scan_c");
  Refused<MPI_Exscan_c, 5>::add(all, "MPI_Exscan_c");
  Refused<MPI_Gather_c, 7>::add(all, "MPI_Gather_c");
  Refused<MPI_Gatherv_c, 8>::add(all, "MPI_Gatherv_c");
  Refused<MPI_Allgather_c, 6>::add(all, "MPI_Allgather_c");
  Refused<MPI_Allgatherv_c, 7>::add(all, "MPI_Allgatherv_c");
  Refused<MPI_Scatter_c, 7>::add(all, "MPI_Scatter_c");
  Refused<MPI_Scatterv_c, 8>::add(all, "MPI_Scatterv_c");
  Refused<MPI_Alltoall_c, 6>::add(all, "MPI_Alltoall_c");
  Refused<MPI_Alltoallv_c, 8>::add(all, "MPI_Alltoallv_c");
  Refused<MPI_Win_create_c, 4>::add(all, "MPI_Win_create_c");
  Refused<MPI_Win_allocate_c, 3>::add(all, "MPI_Win_allocate_c");
  Refused<MPI_Win_allocate_shared_c, 3>::add(all, "MPI_Win_allocate_shared_c");
#endif
  redirect_calls(all);
}

}  // namespace prodstream::detail
