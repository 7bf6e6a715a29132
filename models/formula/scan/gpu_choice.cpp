#include "models/formula/scan/gpu_choice.hpp"

#include <algorithm>
#include <set>

namespace prodstream::detail::formula {

std::optional<int> choose_gpu(std::span<const Wish> wishes, std::size_t worker) {
  const Wish& own = wishes[worker];
  if (own.kind == Wish::Kind::cpu) return std::nullopt;
  if (own.kind == Wish::Kind::numbered_gpu) return own.index;

  std::set<int> free;
  for (int index = 0; index < own.gpus; ++index) free.insert(index);
  std::int64_t earlier = 0;  // The workers that choose before this one.
  for (std::size_t other = 0; other < wishes.size(); ++other) {
    const Wish& wish = wishes[other];
    if (wish.place != own.place) continue;
    if (wish.kind == Wish::Kind::numbered_gpu) {
      free.erase(wish.index);
    } else if (wish.kind == own.kind ? other > worker : wish.kind == Wish::Kind::any_gpu) {
      ++earlier;
    }
  }
  if (earlier < std::ssize(free)) return *std::next(free.begin(), earlier);
  if (own.kind == Wish::Kind::automatic) return std::nullopt;
  return static_cast<int>(earlier % std::max<std::int64_t>(own.gpus, 1));
}

}  // namespace prodstream::detail::formula
