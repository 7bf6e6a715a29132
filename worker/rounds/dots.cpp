// An estimate nearly always settles an inner product. Every worker sees the same estimates, so all
// know which rows need a second, exact round.

#include "worker/rounds/dots.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "kernels/dot.hpp"

namespace prodstream::detail::rounds {
namespace {

using kernels::DotEstimate;
using kernels::ExactDot;
using Answer = std::optional<double>;

void add(DotEstimate& sum, const DotEstimate& term) { sum = sum + term; }
void add(ExactDot& sum, const ExactDot& term) {
  std::ranges::transform(sum.finite.digits, term.finite.digits, std::begin(sum.finite.digits),
                         std::plus());
  sum.plus_infinities += term.plus_infinities;
  sum.minus_infinities += term.minus_infinities;
}

Answer answer_of(const DotEstimate& sum) { return kernels::certain_value(sum); }
Answer answer_of(const ExactDot& sum) { return kernels::rounded_value(sum); }

/// A parcel is an array of Sum. `make` gives a value's own, and `keep` gets its Answer.
template <class Sum, class Make, class Keep>
class DotReduction final : public Reduction {
 public:
  DotReduction(std::int64_t values, Make make, Keep keep)
      : Reduction({values, values_that_fit(sizeof(Sum), sizeof(Answer)), sizeof(Answer)}),
        make_(make),
        keep_(keep) {}

  void fill(const Parcel& parcel) override {
    for (std::int64_t value = parcel.slice.first; value < parcel.slice.end; ++value) {
      *sum_at(parcel, value) = make_(value);
    }
  }
  std::int64_t pack(const Parcel& from, const Parcel& to) override {
    std::copy_n(sum_at(from, to.slice.first), to.slice.size(), sum_at(to, to.slice.first));
    return to.slice.size() * std::int64_t{sizeof(Sum)};
  }
  void merge(std::span<const Parcel> parcels, Slice slice, const Parcel& out) override {
    std::memmove(sum_at(out, slice.first), sum_at(parcels.front(), slice.first),
                 slice.size() * sizeof(Sum));
    for (const Parcel& parcel : parcels.subspan(1)) {
      for (std::int64_t value = slice.first; value < slice.end; ++value) {
        add(*sum_at(out, value), *sum_at(parcel, value));
      }
    }
  }
  void round(const Parcel& parcel, Slice slice, std::byte* results) override {
    std::transform(sum_at(parcel, slice.first), sum_at(parcel, slice.end),
                   reinterpret_cast<Answer*>(results),
                   [](const Sum& sum) { return answer_of(sum); });
  }
  void take(Slice slice, const std::byte* results) override {
    for (std::int64_t index = 0; index < slice.size(); ++index) {
      keep_(slice.first + index, reinterpret_cast<const Answer*>(results)[index]);
    }
  }

 private:
  static Sum* sum_at(const Parcel& parcel, std::int64_t value) {
    return reinterpret_cast<Sum*>(parcel.data) + (value - parcel.slice.first);
  }

  Make make_;
  Keep keep_;
};

template <class Make, class Keep>
void reduce(Steps& steps, const Call& call, std::int64_t values, Make make, Keep keep) {
  DotReduction<decltype(make(0)), Make, Keep> reduction(values, make, keep);
  steps.reduce(call, reduction);
}

}  // namespace

void reduce_dots(Steps& steps, const Call& call, const double* matrix, const double* vector,
                 double* products) {
  const std::int64_t width = call.width;
  std::vector<std::int64_t> in_doubt;
  reduce(
      steps, call, call.states,
      [&](std::int64_t row) { return kernels::estimate_dot(matrix + row * width, vector, width); },
      [&](std::int64_t row, Answer answer) {
        products[row] = answer.value_or(0);
        if (!answer) in_doubt.push_back(row);
      });
  if (in_doubt.empty()) return;
  reduce(
      steps, call, std::ssize(in_doubt),
      [&](std::int64_t index) {
        return kernels::exact_dot(matrix + in_doubt[index] * width, vector, width);
      },
      [&](std::int64_t index, Answer answer) { products[in_doubt[index]] = answer.value_or(0); });
}

}  // namespace prodstream::detail::rounds
