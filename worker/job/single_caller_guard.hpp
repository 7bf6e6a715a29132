#pragma once

#include <atomic>

namespace prodstream::detail {

/// Lets one thread at a time into a job's calls, and ends the process if two come at once.
///
/// An atomic exchange would cost a quarter of a short row's push. So the owner, which is the thread
/// that made the job, enters with a plain store. The first other thread to enter issues a memory
/// barrier on every core, and from then on all threads use the exchange.
class SingleCallerGuard {
 public:
  /// Calls may nest. Returns what to pass to leave().
  bool enter() {
    if (enter_as_owner()) return true;
    enter_shared();
    return false;
  }

  /// Enters only if that is cheap, and returns whether it has.
  bool enter_as_owner() {
    if (!on_owner_thread()) return false;
    const int depth = owner_depth_.load(std::memory_order_relaxed);
    owner_depth_.store(depth + 1, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!shared_.load(std::memory_order_relaxed)) [[likely]] {
      return true;
    }
    owner_depth_.store(depth, std::memory_order_relaxed);
    return false;
  }

  void leave(bool as_owner) {
    if (as_owner) {
      owner_depth_.store(owner_depth_.load(std::memory_order_relaxed) - 1,
                         std::memory_order_release);
    } else if (--depth_ == 0) {
      holder_ = nullptr;
    }
  }

  [[nodiscard]] bool on_owner_thread() const { return this_thread() == owner_; }

 private:
  static void* this_thread() { return __builtin_thread_pointer(); }
  [[gnu::visibility("default")]] void enter_shared();

  void* owner_ = this_thread();
  std::atomic<int> owner_depth_ = 0;
  std::atomic<bool> shared_ = false;
  std::atomic<void*> holder_ = nullptr;
  int depth_ = 0;
};

}  // namespace prodstream::detail
