#include "worker/job/single_caller_guard.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "common/clock.hpp"
#include "common/mpi/launcher.hpp"

namespace prodstream::detail {
namespace {

/// The other thread may be inside MPI, so this one cannot tell the aggregator.
[[noreturn]] void refuse_second_thread() {
  static std::mutex once;
  once.lock();
  std::fputs(
      "prodstream: error: two threads are inside one Job at the same time. Compute in parallel, "
      "but make its calls from one thread at a time. The finished states are in the journal\n",
      stderr);
  std::fflush(nullptr);
  mpi::record_status(EXIT_FAILURE);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void SingleCallerGuard::enter_shared() {
  void* holder = nullptr;
  if (!holder_.compare_exchange_strong(holder, this_thread()) && holder != this_thread()) {
    refuse_second_thread();
  }
  ++depth_;
  if (shared_.exchange(true)) return;
  // After a barrier on every core, the owner either sees shared_, or its depth is visible here.
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) != 0) sleep_for(0.01);
  if (owner_depth_.load(std::memory_order_acquire) != 0) refuse_second_thread();
}

}  // namespace prodstream::detail
