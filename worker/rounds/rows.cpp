#include "worker/rounds/rows.hpp"

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <cstring>
#include <vector>

#include "kernels/simd.hpp"

namespace prodstream::detail::rounds {
namespace {

constexpr std::int64_t partial_bytes = partial_width * sizeof(double);

constexpr std::int64_t extra_bytes(Op op) { return extra_words(op) * std::int64_t{8}; }

std::int64_t step_values(const RowPlan& plan) {
  const bool sums = std::ranges::any_of(
      plan.parts(), [](const RowPlan::Part& part) { return part.op != Op::product; });
  constexpr std::int64_t product_bytes = partial_bytes + extra_bytes(Op::product);
  return sums ? values_that_fit(product_bytes + extra_bytes(Op::sum), sizeof(Result))
              : values_that_fit(product_bytes, sizeof(Result));
}

/// A value is one of the round's results. A parcel has their partials, then room for the rare
/// extras of products, and then for those of sums. Packed, it has only the extras that are in use.
class RowReduction final : public Reduction {
 public:
  RowReduction(const RowPlan& plan, std::int64_t states, const OwnRows& own, Result* results)
      : Reduction({states * std::ssize(plan.parts()), step_values(plan), sizeof(Result)}),
        plan_(plan),
        states_(states),
        own_(own),
        results_(results) {}

  void fill(const Parcel& parcel) override {
    for (std::int64_t value = parcel.slice.first; value < parcel.slice.end;) {
      const auto [output, state] = std::div(value, states_);
      const std::int64_t count = std::min(states_ - state, parcel.slice.end - value);
      fold(output, {state, state + count}, partials(parcel, plan_.parts()[output].op, value));
      value += count;
    }
  }

  std::int64_t pack(const Parcel& from, const Parcel& to) override {
    std::int64_t bytes = to.slice.size() * partial_bytes;
    std::memcpy(to.data, partials(from, Op::product, to.slice.first).values, bytes);
    for_each_marked(to, [&](Op op, std::int64_t value) {
      std::memcpy(to.data + bytes, partials(from, op, value).extras, extra_bytes(op));
      bytes += extra_bytes(op);
    });
    return bytes;
  }

  void unpack(const Parcel& parcel, std::int64_t bytes) override {
    std::byte* extras = parcel.data + parcel.slice.size() * partial_bytes;
    if (extras == parcel.data + bytes) return;
    const std::vector<std::byte> packed(extras, parcel.data + bytes);
    for_each_marked(parcel, [&, next = packed.data()](Op op, std::int64_t value) mutable {
      std::memcpy(partials(parcel, op, value).extras, next, extra_bytes(op));
      next += extra_bytes(op);
    });
  }

  void merge(std::span<const Parcel> parcels, Slice slice, const Parcel& out) override {
    for_each_run(slice, [&](Op op, Slice run) {
      boost::container::small_vector<Source, 32> sources;
      for (const Parcel& parcel : parcels) {
        sources.push_back(partials(parcel, op, run.first).source());
      }
      kernels::merge(op, {sources.data(), sources.size()}, run.size(),
                     partials(out, op, run.first));
    });
  }

  void round(const Parcel& parcel, Slice slice, std::byte* results) override {
    for_each_run(slice, [&](Op op, Slice run) {
      kernels::round(op, partials(parcel, op, run.first).source(), run.size(),
                     reinterpret_cast<Result*>(results) + (run.first - slice.first));
    });
  }

  void take(Slice slice, const std::byte* results) override {
    std::copy_n(reinterpret_cast<const Result*>(results), slice.size(), results_ + slice.first);
  }

 private:
  void fold(std::int64_t output, Range range, Partials out) const {
    const RowPlan::Part& part = plan_.parts()[output];
    const auto& [factors, powers, folded] = own_;
    if (folded != nullptr) {
      return kernels::merge(part.op, std::array{folded->source(output, range.first)},
                            range.states(), out);
    }
    const Source rows{.values = factors + range.first * plan_.width() + part.offset,
                      .extras = output == 0 && powers != nullptr ? powers + range.first : nullptr,
                      .stride = plan_.width(),
                      .width = static_cast<std::int32_t>(part.width)};
    kernels::fold(part.op, rows, range.states(), out, part.weights ? &*part.weights : nullptr);
  }

  static Partials partials(const Parcel& parcel, Op op, std::int64_t value) {
    const std::int64_t size = parcel.slice.size();
    const std::int64_t index = value - parcel.slice.first;
    auto* extras = reinterpret_cast<std::int64_t*>(parcel.data + size * partial_bytes);
    if (op != Op::product) extras += size * extra_words(Op::product);
    return {reinterpret_cast<double*>(parcel.data) + index * partial_width,
            extras + index * extra_words(op)};
  }

  /// Visits consecutive values that have one operation.
  template <class Visit>
  void for_each_run(Slice slice, Visit visit) const {
    const std::vector<RowPlan::Part>& parts = plan_.parts();
    while (slice.size() > 0) {
      std::int64_t output = slice.first / states_;
      const Op op = parts[output].op;
      while (output * states_ < slice.end && parts[output].op == op) ++output;
      const std::int64_t stop = std::min(output * states_, slice.end);
      visit(op, Slice{slice.first, stop});
      slice.first = stop;
    }
  }

  template <class Visit>
  void for_each_marked(const Parcel& parcel, Visit visit) const {
    for_each_run(parcel.slice, [&](Op op, Slice run) {
      const double* partial = partials(parcel, op, run.first).values;
      for (std::int64_t value = run.first; value < run.end; ++value, partial += partial_width) {
        if (is_marked(op, partial)) [[unlikely]]
          visit(op, value);
      }
    });
  }

  const RowPlan& plan_;
  std::int64_t states_;
  const OwnRows& own_;
  Result* results_;
};

}  // namespace

void reduce_rows(Steps& steps, const Call& call, const RowPlan& plan, const OwnRows& rows,
                 Result* results) {
  RowReduction reduction(plan, call.states, rows, results);
  steps.reduce(call, reduction);
}

}  // namespace prodstream::detail::rounds
