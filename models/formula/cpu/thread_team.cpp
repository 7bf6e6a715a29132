#include "models/formula/cpu/thread_team.hpp"

#include <csignal>
#include <system_error>
#include <utility>

#include "common/clock.hpp"

namespace prodstream::detail::formula {
namespace {

/// Waking a thread takes as long as a small task, so a waiter stays awake for a moment.
void wait_for_change(const std::atomic<int>& value, int old) {
  for (const double start = now(); value == old && now() - start < 300e-6;)
    std::this_thread::yield();
  value.wait(old);
}

}  // namespace

ThreadTeam::~ThreadTeam() {
  ending_ = true;
  ++round_;
  round_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadTeam::start_helpers() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  try {
    for (int thread = 1; thread < size_; ++thread)
      helpers_.emplace_back([this, thread, size = size_] { help(thread, size); });
  } catch (const std::system_error&) {
    size_ = static_cast<int>(helpers_.size()) + 1;  // The system allows no more.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ThreadTeam::help(int thread, int size) {
  for (int round = round_; !ending_; round = round_) {
    if (thread + 1 < size || !leaves_one_) take_tasks(thread);
    wait_for_change(round_, round);
  }
}

void ThreadTeam::take_tasks(int thread) {
  for (std::int64_t left = untaken_--; left > 0; left = untaken_--) {
    try {
      (*work_)(tasks_ - left, thread);
    } catch (...) {
      const std::scoped_lock lock(failure_lock_);
      failure_ = std::current_exception();
    }
    if (--unfinished_ == 0) unfinished_.notify_one();
  }
}

void ThreadTeam::run(std::int64_t tasks, const Work& work) {
  work_ = &work;
  tasks_ = tasks;
  unfinished_ = static_cast<int>(tasks);
  untaken_ = tasks;
  if (tasks > 1 && size_ > 1) {
    if (helpers_.empty()) start_helpers();
    ++round_;
    round_.notify_all();
  }
  take_tasks(0);
  for (int left = unfinished_; left > 0; left = unfinished_) wait_for_change(unfinished_, left);
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace prodstream::detail::formula
