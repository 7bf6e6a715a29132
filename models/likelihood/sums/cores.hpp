#pragma once

#include <array>
#include <memory>

#include "models/formula/cpu/thread_team.hpp"

namespace prodstream::detail::likelihood {

/// Threads that all likelihoods of a process share. They end with the last of those.
class Cores {
 public:
  explicit Cores(int threads) : team_(threads) {}
  static std::shared_ptr<Cores> shared(int threads);

  [[nodiscard]] int size() const { return team_.size(); }
  /// Calls `work` for each number below `count`, in the default FloatEnvironment. A thread takes
  /// `grain` of them at a time. If the threads are at work, as they are for a task that calls this
  /// again, the caller does it all.
  void for_each(std::int64_t count, const std::function<void(std::int64_t)>& work,
                std::int64_t grain = 1);

 private:
  formula::ThreadTeam team_;
  std::atomic_flag at_work_;
};

/// A small number, which differs between threads that start one after another.
std::size_t number_of_this_thread();

/// Keeps working memory between calls. A thread mostly gets its own back, which is in its cache.
template <class Scratch>
class ScratchPool {
  struct PutBack {
    std::atomic<Scratch*>* place;
    void operator()(Scratch* scratch) const { delete place->exchange(scratch); }
  };

 public:
  ScratchPool() = default;
  ScratchPool(const ScratchPool&) = delete;
  ScratchPool& operator=(const ScratchPool&) = delete;
  ~ScratchPool() {
    for (const std::atomic<Scratch*>& place : places_) delete place.load();
  }

  /// A new one is made from `source`.
  std::unique_ptr<Scratch, PutBack> borrow(const auto& source) {
    std::atomic<Scratch*>& place = places_[number_of_this_thread() * spread % places_.size()];
    Scratch* const kept = place.exchange(nullptr);
    return {kept != nullptr ? kept : new Scratch(source), {&place}};
  }

 private:
  static constexpr std::size_t spread = 9;  ///< Keeps threads out of each other's cache lines.

  std::array<std::atomic<Scratch*>, 512> places_{};
};

}  // namespace prodstream::detail::likelihood
