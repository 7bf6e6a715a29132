#include "models/formula/results.hpp"

#include <array>

#include "kernels/simd.hpp"
#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::formula {

void merge_into(const Destinations& out, const Destinations& more, std::int64_t states) {
  for (std::size_t output = 0; output < out.size(); ++output) {
    const auto& [op, partials] = out[output];
    kernels::merge(op, std::array{partials.source(), more[output].partials.source()}, states,
                   partials);
  }
}

std::vector<Result> results_of(const Destinations& partials, std::int64_t states) {
  std::vector<Result> results(partials.size() * states);
  for (std::size_t output = 0; output < partials.size(); ++output) {
    kernels::round(partials[output].op, partials[output].partials.source(), states,
                   &results[output * states]);
  }
  return results;
}

PartialsRoom::PartialsRoom(const Plan& plan, std::int64_t states)
    : values_(plan.outputs.size() * states * partial_width) {
  std::int64_t words = 0;
  for (const Plan::Output& output : plan.outputs) words += extra_words(output.op);
  extras_ = std::make_unique_for_overwrite<std::int64_t[]>(words * states);
  Partials next{values_.data(), extras_.get()};
  for (const Plan::Output& output : plan.outputs) {
    destinations_.push_back({output.op, next});
    next = skip_states(output.op, next, states);
  }
}

}  // namespace prodstream::detail::formula
