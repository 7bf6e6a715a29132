#include "worker/rounds/tree.hpp"

#include <algorithm>

namespace prodstream::detail::rounds {

std::vector<Stage> stages_of(int self, int leaders) {
  std::vector<Stage> stages;
  for (Branch both{0, leaders}; both.size() > 1; both = stages.back().own) {
    const int middle = both.first + both.size() / 2;
    Branch own{both.first, middle};
    Branch other{middle, both.end};
    if (self >= middle) std::swap(own, other);

    const int place = self - own.first;
    std::vector<int> targets;
    for (int target = other.first + place; target < other.end; target += own.size()) {
      targets.push_back(target);
    }
    stages.push_back({own, other, other.first + place % other.size(), std::move(targets)});
  }
  std::ranges::reverse(stages);
  return stages;
}

}  // namespace prodstream::detail::rounds
