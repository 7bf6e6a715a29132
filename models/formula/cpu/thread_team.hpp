#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace prodstream::detail::formula {

/// The calling thread and some helpers, which start when they are first needed and take no signals.
class ThreadTeam {
 public:
  /// `thread` is 0 for the caller.
  using Work = std::function<void(std::int64_t task, int thread)>;

  explicit ThreadTeam(int size) : size_(size) {}
  ~ThreadTeam();

  [[nodiscard]] int size() const { return size_; }
  /// While it is set, the last helper takes no tasks.
  void leave_one_core(bool leave) { leaves_one_ = leave; }
  /// Does each task once, on whichever thread is free. It throws what any of them threw.
  void run(std::int64_t tasks, const Work& work);

 private:
  void start_helpers();
  void help(int thread, int size);
  void take_tasks(int thread);

  int size_;
  std::vector<std::thread> helpers_;
  // Idle threads keep reading round_ and unfinished_, which would slow the other counters' lines.
  alignas(64) std::atomic<std::int64_t> untaken_ = 0;
  alignas(64) std::atomic<int> unfinished_ = 0;
  alignas(64) std::atomic<int> round_ = 0;
  std::atomic<bool> ending_ = false;
  std::atomic<bool> leaves_one_ = false;
  const Work* work_ = nullptr;
  std::int64_t tasks_ = 0;
  std::mutex failure_lock_;
  std::exception_ptr failure_;
};

}  // namespace prodstream::detail::formula
