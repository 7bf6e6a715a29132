#pragma once

#include <vector>

namespace prodstream::detail::rounds {

/// Consecutive leaders, from `first` to before `end`.
struct Branch {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
};

/// One leader's part in joining two branches of a binary tree, whose sizes differ by one at most.
/// Each leader of one branch hears from one leader of the other.
struct Stage {
  Branch own;
  Branch other;
  int source;
  std::vector<int> targets;  ///< Those whose source this leader is: at most two.
};

/// The stages of leader `self` of `leaders`, from its leaf to the root.
std::vector<Stage> stages_of(int self, int leaders);

}  // namespace prodstream::detail::rounds
