#include "worker/job/process_hooks.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "common/aggregator_options.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/mpi/calls.hpp"
#include "common/mpi/launcher.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

struct TerminateHooks {
  std::mutex changing;
  std::vector<TerminateHook*> living;
  std::terminate_handler earlier = nullptr;
};

/// Never destroyed, since exit handlers finish jobs.
TerminateHooks& terminate_hooks() {
  static auto* const hooks = new TerminateHooks;
  return *hooks;
}

std::string uncaught_cause() {
  try {
    throw;
  } catch (const Error& error) {
    return error.what();
  } catch (const std::exception& error) {
    return fmt::format("uncaught exception: {}", error.what());
  } catch (...) {
    return "uncaught exception";
  }
}

std::atomic<int> unreturned_failures = 0;
std::atomic<int> failing_status = exit_status::failed;
std::atomic<pid_t> failing_process = 0;

}  // namespace

FinalizeHook::FinalizeHook(std::function<void()> action) : action_(std::move(action)) {
  if (!mpi::running()) return;
  // MPI_Finalize deletes MPI_COMM_SELF's attributes first.
  const auto on_delete = [](MPI_Comm, int, void* hook, void*) {
    const auto due = std::exchange(static_cast<FinalizeHook*>(hook)->action_, nullptr);
    if (due && mpi::running()) due();
    return static_cast<int>(MPI_SUCCESS);
  };
  mpi::check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr));
  mpi::check(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this));
}

FinalizeHook::~FinalizeHook() {
  if (!std::exchange(action_, nullptr) || key_ == MPI_KEYVAL_INVALID || !mpi::running()) return;
  MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
  MPI_Comm_free_keyval(&key_);
}

TerminateHook::TerminateHook(Handler handler) : handler_(std::move(handler)) {
  TerminateHooks& hooks = terminate_hooks();
  const std::scoped_lock held(hooks.changing);
  if (std::get_terminate() != on_terminate) hooks.earlier = std::set_terminate(on_terminate);
  hooks.living.push_back(this);
}

TerminateHook::~TerminateHook() {
  TerminateHooks& hooks = terminate_hooks();
  const std::scoped_lock held(hooks.changing);
  std::erase(hooks.living, this);
  if (hooks.living.empty() && std::get_terminate() == on_terminate)
    std::set_terminate(hooks.earlier);
}

void TerminateHook::on_terminate() {
  TerminateHooks& hooks = terminate_hooks();
  Handler handler;
  {
    const std::scoped_lock held(hooks.changing);
    for (const TerminateHook* hook : hooks.living) {
      if (hook->thread_ == __builtin_thread_pointer()) handler = hook->handler_;
    }
  }
  if (handler && std::current_exception()) handler(uncaught_cause());
  hooks.earlier();
}

void count_unreturned_failure(int change) {
  if (failing_process.exchange(getpid()) != getpid()) {
    unreturned_failures = 0;
    // glibc lets an exit handler exit again, and runs the other handlers with the new status.
    on_exit(
        [](int status, void*) {
          if (status == 0 && unreturned_failures > 0 && failing_process == getpid())
            std::exit(failing_status);
        },
        nullptr);
  }
  unreturned_failures += change;
}

void abort_soon(int status) {
  mpi::record_status(status);
  failing_status = status;
  count_unreturned_failure();
  [[maybe_unused]] static const auto* const hook =
      new FinalizeHook([status] { mpi::abort_job(status); });
  std::thread([status] {
    sleep_for(mpi::abort_grace_seconds);  // An aggregator goes first.
    mpi::abort_from_thread(status);
  }).detach();
}

void print_error(std::string_view cause) {
  fmt::print(stderr, "prodstream: error: {}\n", printable(cause));
}

void abort_world(std::string_view cause) noexcept {
  print_error(cause);
  mpi::abort_job(exit_status::failed);
}

}  // namespace prodstream::detail
