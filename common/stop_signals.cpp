#include "common/stop_signals.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

namespace prodstream::detail {
namespace {

std::atomic<int> first_signal = 0;
std::mutex changing;
std::array<struct sigaction, NSIG> earlier_actions{};
std::array<int, NSIG> holders{};

bool is_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_signal(int number, siginfo_t* info, void* context) {
  int none = 0;
  first_signal.compare_exchange_strong(none, number);
  // A handler that was set between two of ours may itself call ours.
  static std::array<std::atomic<bool>, NSIG> chaining{};
  const struct sigaction& earlier = earlier_actions[number];
  if (!is_handler(earlier) || chaining[number].exchange(true)) return;
  if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(number, info, context);
  } else {
    earlier.sa_handler(number);
  }
  chaining[number] = false;
}

/// A handler that the program has set since then stays.
void give_back(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  if (action.sa_sigaction == on_signal) sigaction(number, &earlier_actions[number], nullptr);
}

// The signals stay blocked across a fork. One that is sent to the child at once would otherwise
// meet our handler, and be lost.
sigset_t mask_before_fork;

void before_fork() {
  changing.lock();
  sigset_t held;
  sigemptyset(&held);
  for (int number = 1; number < NSIG; ++number) {
    if (holders[number] > 0) sigaddset(&held, number);
  }
  pthread_sigmask(SIG_BLOCK, &held, &mask_before_fork);
}

void after_fork() {
  pthread_sigmask(SIG_SETMASK, &mask_before_fork, nullptr);
  changing.unlock();
}

void after_fork_in_child() {
  for (int number = 1; number < NSIG; ++number) {
    if (std::exchange(holders[number], 0) > 0) give_back(number);
  }
  first_signal = 0;
  after_fork();
}

}  // namespace

StopSignal::StopSignal(int number, Catch when) : process_(getpid()) {
  [[maybe_unused]] static const int watching =
      pthread_atfork(before_fork, after_fork, after_fork_in_child);
  const std::scoped_lock held(changing);
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  if (action.sa_sigaction != on_signal) {
    if (when == Catch::unless_handled && action.sa_handler != SIG_DFL) return;
    earlier_actions[number] = action;
    // An earlier handler may count on interrupted system calls, as Python's does.
    action.sa_flags = SA_SIGINFO | (is_handler(action) ? action.sa_flags & (SA_RESTART | SA_ONSTACK)
                                                       : SA_RESTART);
    action.sa_sigaction = on_signal;
    sigaction(number, &action, nullptr);
  }
  ++holders[number_ = number];
}

StopSignal::~StopSignal() {
  if (number_ == 0 || process_ != getpid()) return;
  const std::scoped_lock held(changing);
  if (--holders[number_] == 0) give_back(number_);
  if (std::ranges::max(holders) == 0) first_signal = 0;
}

int StopSignal::received() { return first_signal; }

}  // namespace prodstream::detail
