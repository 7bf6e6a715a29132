#pragma once

// Where the partials of a plan's outputs go.

#include <algorithm>
#include <memory>
#include <vector>

#include "common/number/partials.hpp"

namespace prodstream::detail::formula {

struct Plan;

struct Destination {
  Op op;
  Partials partials;
};

/// One for each output.
using Destinations = std::vector<Destination>;

using detail::skip_states;
inline Destinations skip_states(Destinations all, std::int64_t first) {
  for (auto& [op, partials] : all) partials = skip_states(op, partials, first);
  return all;
}

inline void copy_partials(Op op, const Source& from, std::int64_t states, Partials to) {
  std::copy_n(from.values, states * partial_width, to.values);
  for (std::int64_t state = 0; state < states; ++state) {
    if (!is_marked(op, from.values + state * partial_width)) continue;
    const std::int64_t at = state * extra_words(op);
    std::copy_n(from.extras + at, extra_words(op), to.extras + at);
  }
}

/// Merges each state of `more` into that of `out`.
void merge_into(const Destinations& out, const Destinations& more, std::int64_t states);

/// Rounds the partials, output by output.
std::vector<Result> results_of(const Destinations& partials, std::int64_t states);

/// Memory for the partials of so many states.
class PartialsRoom {
 public:
  PartialsRoom(const Plan& plan, std::int64_t states);
  [[nodiscard]] const Destinations& destinations() const { return destinations_; }

 private:
  std::vector<double> values_;
  std::unique_ptr<std::int64_t[]> extras_;  ///< Not cleared, since few are ever touched.
  Destinations destinations_;
};

}  // namespace prodstream::detail::formula
