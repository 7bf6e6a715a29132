// An estimate nearly always settles an inner product. Every worker sees the same estimates, so all
// know which rows need a second, exact round.

#include "worker/rounds/dots.hpp"

#include <algorithm>
#include <functional>

#include "kernels/dot.hpp"
#include "worker/rounds/array_reduction.hpp"

namespace prodstream::detail::rounds {
namespace {

using kernels::DotEstimate;
using kernels::ExactDot;
using Answer = std::optional<double>;

struct Dots {
  static void add(DotEstimate& sum, const DotEstimate& term) { sum = sum + term; }
  static void add(ExactDot& sum, const ExactDot& term) {
    std::ranges::transform(sum.finite.digits, term.finite.digits, std::begin(sum.finite.digits),
                           std::plus());
    sum.plus_infinities += term.plus_infinities;
    sum.minus_infinities += term.minus_infinities;
  }

  static Answer answer_of(const DotEstimate& sum) { return kernels::certain_value(sum); }
  static Answer answer_of(const ExactDot& sum) { return kernels::rounded_value(sum); }
};

}  // namespace

void reduce_dots(Steps& steps, const Call& call, const double* matrix, const double* vector,
                 double* products) {
  const std::int64_t width = call.width;
  std::vector<std::int64_t> in_doubt;
  reduce_array<Dots>(
      steps, call, call.states,
      [&](std::int64_t row) { return kernels::estimate_dot(matrix + row * width, vector, width); },
      [&](std::int64_t row, Answer answer) {
        products[row] = answer.value_or(0);
        if (!answer) in_doubt.push_back(row);
      });
  if (in_doubt.empty()) return;
  reduce_array<Dots>(
      steps, call, std::ssize(in_doubt),
      [&](std::int64_t index) {
        return kernels::exact_dot(matrix + in_doubt[index] * width, vector, width);
      },
      [&](std::int64_t index, Answer answer) { products[in_doubt[index]] = answer.value_or(0); });
}

}  // namespace prodstream::detail::rounds
