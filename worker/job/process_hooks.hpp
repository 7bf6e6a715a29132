#pragma once

// The ways in which a job takes part in the end of its process.

#include <mpi.h>

#include <functional>
#include <string_view>

namespace prodstream::detail {

/// Runs an action at the start of MPI_Finalize, while MPI still works, unless it is destroyed
/// before. Later hooks run first. Without MPI, and in a forked child, it does nothing.
class FinalizeHook {
 public:
  explicit FinalizeHook(std::function<void()> action);
  FinalizeHook(const FinalizeHook&) = delete;
  FinalizeHook& operator=(const FinalizeHook&) = delete;
  ~FinalizeHook();

 private:
  std::function<void()> action_;
  int key_ = MPI_KEYVAL_INVALID;
};

/// While it lives, the latest one gets the message of an exception that its thread does not catch.
class TerminateHook {
 public:
  using Handler = std::function<void(std::string_view cause)>;

  explicit TerminateHook(Handler handler);
  TerminateHook(const TerminateHook&) = delete;
  TerminateHook& operator=(const TerminateHook&) = delete;
  ~TerminateHook();

 private:
  static void on_terminate();

  Handler handler_;
  void* thread_ = __builtin_thread_pointer();
};

/// Counts a failure that no call could return, as in a destructor, or with -1 takes one back. While
/// there is any, a process that exits with 0 exits with 1 instead.
void count_unreturned_failure(int change = 1);

/// The job is going to be aborted with this status, whatever the program does in the moment that it
/// still has. Its MPI_Finalize must not wait for ranks that wait for this one.
void abort_soon(int status);

/// For a failure that no aggregator has logged.
void print_error(std::string_view cause);

/// Prints the cause and ends every rank, with no word to an aggregator.
[[noreturn]] void abort_world(std::string_view cause) noexcept;

}  // namespace prodstream::detail
