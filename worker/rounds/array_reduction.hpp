#pragma once

#include <algorithm>
#include <cstring>

#include "worker/rounds/steps.hpp"

namespace prodstream::detail::rounds {

/// A reduction whose parcels are arrays of sums. `make` gives this worker's for a value, and `keep`
/// gets the answer. Arithmetic has add(sum, term) and answer_of(sum).
template <class Arithmetic, class Make, class Keep>
class ArrayReduction final : public Reduction {
  using Sum = std::invoke_result_t<Make, std::int64_t>;
  using Answer = decltype(Arithmetic::answer_of(std::declval<Sum>()));

 public:
  ArrayReduction(std::int64_t values, Make make, Keep keep)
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
        Arithmetic::add(*sum_at(out, value), *sum_at(parcel, value));
      }
    }
  }
  void round(const Parcel& parcel, Slice slice, std::byte* results) override {
    std::transform(sum_at(parcel, slice.first), sum_at(parcel, slice.end),
                   reinterpret_cast<Answer*>(results),
                   [](const Sum& sum) { return Arithmetic::answer_of(sum); });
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

template <class Arithmetic, class Make, class Keep>
void reduce_array(Steps& steps, const Call& call, std::int64_t values, Make make, Keep keep) {
  ArrayReduction<Arithmetic, Make, Keep> reduction(values, make, keep);
  steps.reduce(call, reduction);
}

}  // namespace prodstream::detail::rounds
