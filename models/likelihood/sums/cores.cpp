#include "models/likelihood/sums/cores.hpp"

#include <map>

#include "common/mpi/calls.hpp"
#include "common/number/float_environment.hpp"
#include "models/formula/rows.hpp"

namespace prodstream::detail::likelihood {

std::shared_ptr<Cores> Cores::shared(int threads) {
  static std::mutex lock;
  // A forked child has none of its parent's threads.
  static std::map<std::pair<int, int>, std::weak_ptr<Cores>> by_fork_and_size;
  const std::scoped_lock guard(lock);
  std::weak_ptr<Cores>& known = by_fork_and_size[{mpi::forks(), threads}];
  std::shared_ptr<Cores> cores = known.lock();
  if (!cores) known = cores = std::make_shared<Cores>(threads);
  return cores;
}

void Cores::for_each(std::int64_t count, const std::function<void(std::int64_t)>& work,
                     std::int64_t grain) {
  const auto do_range = [&](std::int64_t first, std::int64_t end) {
    const FloatEnvironment environment;
    for (std::int64_t index = first; index < end; ++index) work(index);
  };
  if (count <= grain || at_work_.test_and_set()) return do_range(0, count);
  const std::unique_ptr<std::atomic_flag, decltype([](std::atomic_flag* flag) { flag->clear(); })>
      release(&at_work_);
  team_.run(formula::divide_up(count, grain), [&](std::int64_t task, int /*thread*/) {
    do_range(task * grain, std::min(count, (task + 1) * grain));
  });
}

std::size_t number_of_this_thread() {
  static std::atomic<std::size_t> next = 0;
  thread_local const std::size_t number = next++;
  return number;
}

}  // namespace prodstream::detail::likelihood
