#include "aggregator/audit/stored_survey.hpp"

#include <algorithm>
#include <cmath>

namespace prodstream::detail {
namespace {

// A result is drowned if it is so large that its last digits hide a change that matters to the
// small ones. These are powers of two.
constexpr std::int64_t masking_logarithm = 34;
constexpr std::int64_t masking_log_ratio = 4;
constexpr std::int64_t masking_sum_ratio = 20;

constexpr std::size_t drawn_a_kind = 5;
constexpr std::size_t axes_followed = 6;

}  // namespace

StoredSurvey::StoredSurvey(const StreamInfo& info)
    : info_(info), outputs_(info.outputs()), scales_(outputs_.size()) {}

void StoredSurvey::Examples::add(std::int64_t state) {
  if (first < 0) first = state;
  last = state;
  std::uint64_t hash = (state + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd1b54a32d192ed03;
  if (drawn.size() == drawn_a_kind) {
    if (hash > drawn.rbegin()->first) return;
    drawn.erase(std::prev(drawn.end()));
  }
  drawn[hash] = state;
}

/// The power of two that a finite result's rounding errors go with.
std::int64_t StoredSurvey::scale_of(std::size_t output, const Result& result) const {
  if (outputs_[output].op == Op::sum) return result.exponent;
  return std::ilogb(std::fabs(result.log_abs) + 1 +
                    static_cast<double>(outputs_[output].total_width));
}

StoredSurvey::Kind StoredSurvey::kind_of(const Chunk& chunk, std::int64_t index) const {
  const double log_abs = chunk.results[index].log_abs;
  if (log_abs == -HUGE_VAL) return zero;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (std::isnan(chunk.output(output)[index].mantissa)) return nan;
  }
  return log_abs == HUGE_VAL ? infinite : finite;
}

StoredSurvey::Kind StoredSurvey::kind_of(const Store& store, std::int64_t state) const {
  Kind kind = finite;
  store.read(state, state + 1, [&](const Chunk& chunk) { kind = kind_of(chunk, 0); });
  return kind;
}

void StoredSurvey::see(const Chunk& chunk) {
  stored_states_ = chunk.first_state + chunk.states;
  for (std::int64_t index = 0; !info_.model.empty() && index < chunk.states; ++index)
    examples_[kind_of(chunk, index)].add(chunk.first_state + index);
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    if (outputs_[output].total_width == 0 && outputs_.size() > 1) continue;
    auto& scales = scales_[output];
    auto counted = scales.end();
    for (std::int64_t index = 0; index < chunk.states; ++index) {
      const Result& result = chunk.output(output)[index];
      if (!std::isfinite(result.log_abs)) continue;
      const std::int64_t scale = scale_of(output, result);
      if (counted == scales.end() || counted->first != scale)
        counted = scales.try_emplace(scale).first;
      if (output == 0 && counted == scales.begin()) finest_state_ = chunk.first_state + index;
      ++counted->second;
    }
  }
}

/// That of the smallest 2%, or of the smallest three. A few may be small by chance.
std::int64_t StoredSurvey::small_scale(std::size_t output) const {
  std::int64_t all = 0;
  for (const auto& [scale, count] : scales_[output]) all += count;
  std::int64_t left = std::max(all / 50, std::min<std::int64_t>((all + 1) / 2, 3));
  for (const auto& [scale, count] : scales_[output]) {
    left -= count;
    if (left <= 0) return scale;
  }
  return 0;
}

Result StoredSurvey::small_sum(std::size_t output) const {
  if (outputs_[output].op != Op::sum || scales_[output].empty()) return {};
  return Result::from_log(static_cast<double>(small_scale(output)) * std::log(2));
}

std::int64_t StoredSurvey::last_informative(const Store& store) const {
  const auto counted = std::ranges::find_if(scales_, [](auto& scales) { return !scales.empty(); });
  if (counted == scales_.end()) return stored_states_;
  const std::size_t output = counted - scales_.begin();
  const std::int64_t drowned =
      outputs_[output].op == Op::sum
          ? small_scale(output) + masking_sum_ratio
          : std::max(small_scale(output) + masking_log_ratio, masking_logarithm);

  // The last one however far back it lies, and two more if they are near.
  constexpr std::size_t wanted = 3;
  constexpr std::int64_t near = 16;
  std::vector<std::int64_t> informative;
  const std::int64_t step = chunk_states(info_) * 32;
  for (std::int64_t end = stored_states_; informative.empty(); end -= step) {
    store.read(end - step - near, end, [&](const Chunk& chunk) {
      for (std::int64_t index = 0; index < chunk.states; ++index) {
        const Result& result = chunk.output(output)[index];
        if (std::isfinite(result.log_abs) && scale_of(output, result) < drowned)
          informative.push_back(chunk.first_state + index);
      }
    });
  }
  const auto last = std::span(informative).last(std::min(wanted, informative.size()));
  return *std::ranges::lower_bound(last, last.back() - near);
}

/// Along each axis through `centre`, the states on both sides of where the finite ones end. A bound
/// that has moved shows there first.
std::vector<std::int64_t> StoredSurvey::edges(const Store& store, std::int64_t centre) const {
  std::vector<std::int64_t> counts;
  for (const Axis& axis : info_.grid) {
    if (axis.count > 1) counts.push_back(axis.count);
  }
  if (counts.empty()) counts.push_back(stored_states_);
  std::vector<std::int64_t> outside;
  std::vector<std::int64_t> inside;
  std::int64_t period = 1;
  for (std::size_t axis = 1; axis <= std::min(counts.size(), axes_followed); ++axis) {
    const std::int64_t count = counts[counts.size() - axis];
    const std::int64_t place = centre / period % count;
    for (std::int64_t far :
         {std::min(count - 1 - place, (stored_states_ - 1 - centre) / period), -place}) {
      std::int64_t near = kind_of(store, centre + far * period) == finite ? far : 0;
      while (std::abs(far - near) > 1) {
        const std::int64_t middle = (near + far) / 2;
        (kind_of(store, centre + middle * period) == finite ? near : far) = middle;
      }
      if (far != near) outside.push_back(centre + far * period);
      inside.push_back(centre + near * period);
    }
    period *= count;
  }
  outside.insert(outside.end(), inside.begin(), inside.end());
  return outside;
}

std::vector<std::int64_t> StoredSurvey::of_each_kind(const Store& store,
                                                     std::int64_t best_state) const {
  std::vector<std::int64_t> states;
  const auto add = [&](std::int64_t state) {
    if (state >= 0 && std::ranges::count(states, state) == 0) states.push_back(state);
  };
  // The largest sum need not be the best.
  const std::int64_t centre = info_.op == Op::sum ? finest_state_ : best_state;
  const std::vector<std::int64_t> at_edges = centre < 0 ? states : edges(store, centre);
  add(centre);
  for (const Kind kind : {nan, zero, infinite}) {
    const auto at_edge = std::ranges::find_if(
        at_edges, [&](std::int64_t state) { return kind_of(store, state) == kind; });
    add(at_edge != at_edges.end() ? *at_edge : examples_[kind].last);
  }
  for (const std::int64_t state : {examples_[finite].last, examples_[finite].first, best_state})
    add(state);
  std::ranges::for_each(at_edges, add);
  for (const Examples& examples : examples_) {
    add(examples.first);
    add(examples.last);
    for (const auto& [hash, state] : examples.drawn) add(state);
  }
  return states;
}

}  // namespace prodstream::detail
