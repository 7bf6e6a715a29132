#include "worker/rounds/rounds.hpp"

#include <cstring>

#include "common/limits.hpp"
#include "common/number/binned_sum.hpp"
#include "common/text.hpp"
#include "worker/guards/world_queries.hpp"
#include "worker/rounds/array_reduction.hpp"
#include "worker/rounds/dots.hpp"
#include "worker/rounds/points.hpp"
#include "worker/rounds/rows.hpp"

namespace prodstream::detail {

using rounds::Call;
using rounds::Kind;

namespace {

bool same_rows(const RoundOptions& one, const RoundOptions& other) {
  const auto same = [](const Output& a, const Output& b) {
    return a.width == b.width && a.op == b.op && a.name == b.name;
  };
  const std::size_t bytes = one.weights.size() * sizeof(double);
  return one.op == other.op && std::ranges::equal(one.outputs, other.outputs, same) &&
         one.weights.size() == other.weights.size() &&
         (bytes == 0 || std::memcmp(one.weights.data(), other.weights.data(), bytes) == 0);
}

struct BinnedSums {
  static void add(BinnedSum& sum, const BinnedSum& term) { sum.merge(term); }
  static BinnedSum answer_of(const BinnedSum& sum) { return sum; }
};

}  // namespace

Rounds::Rounds(Link& link) : link_(link), waiter_(link) { watch_world_queries(); }
Rounds::~Rounds() = default;

Call Rounds::begin(Kind kind) {
  link_.ending().require_active(name_of(kind));
  link_.progress_stream();
  return {.rank = link_.roster().rank(), .kind = kind};
}

rounds::Steps& Rounds::steps(const Call& call) {
  if (steps_) return *steps_;
  waiter_.begin(call);
  try {
    steps_ = std::make_unique<rounds::Steps>(link_, waiter_);
    return *steps_;
  } catch (const Error& error) {
    link_.ending().fail_call("{}", error.what());
  }
}

std::int64_t Rounds::checked_total(Kind kind, std::optional<std::int64_t> total_width) {
  if (!total_width) refuse_if_split_by_world(link_);
  if (total_width.value_or(0) < 0)
    link_.ending().fail_call("{} got a negative total_width", name_of(kind));
  return total_width.value_or(Call::unchecked);
}

const RowPlan& Rounds::plan_for(Kind kind, const RoundOptions& options, std::int64_t width) {
  if (plan_ && plan_->width() == width && same_rows(options, planned_)) return *plan_;
  plan_.reset();
  planned_ = options;
  try {
    return plan_.emplace(options, width);
  } catch (const Error& error) {
    link_.ending().fail_call("cannot {}: {}", name_of(kind), error.what());
  }
}

void Rounds::check_powers(std::span<const std::int64_t> powers, std::int64_t states, Op op) {
  if (std::ssize(powers) != states) {
    link_.ending().fail_call("allreduce got {} powers of two with {} rows", powers.size(), states);
  }
  const std::int64_t limit =
      op == Op::product ? limits::row_power(std::ssize(link_.roster().workers())) : 0;
  for (const std::int64_t power : powers) {
    if (power >= -limit && power <= limit) continue;
    if (limit == 0)
      link_.ending().fail_call("powers of two go with a product, not a {}", name_of(op));
    link_.ending().fail_call("the power of two {} is past the limit of {} either way", power,
                             limit);
  }
}

std::int64_t Rounds::results_for(Kind kind, std::int64_t states, const RoundOptions& options) {
  const std::int64_t outputs = std::max<std::int64_t>(std::ssize(options.outputs), 1);
  if (states < 0 || states > limits::gathered_states / outputs) {
    link_.ending().fail_call("{} takes from 0 to {} states, not {}", name_of(kind),
                             limits::gathered_states / outputs, states);
  }
  return states * outputs;
}

const RowPlan& Rounds::describe(Call& call, const RoundOptions& options,
                                std::span<const std::int64_t> powers) {
  const RowPlan& plan = plan_for(call.kind, options, call.width);
  const Op op = plan.parts().front().op;
  if (!powers.empty()) check_powers(powers, call.states, op);
  call.op = static_cast<std::uint8_t>(op);
  call.named_outputs = static_cast<std::uint16_t>(options.outputs.size());
  call.outputs_digest = plan.digest();
  call.total_width = checked_total(call.kind, options.total_width);
  return plan;
}

void Rounds::allreduce(Kind kind, std::span<const double> rows, std::int64_t states,
                       const RoundOptions& options, std::span<const std::int64_t> powers,
                       Result* results) {
  const CallScope in_call(link_);
  Call call = begin(kind);
  const bool empty = results_for(kind, states, options) == 0;
  call.states = states;
  call.width = empty ? RowPlan::implied_width(options) : std::ssize(rows) / states;
  if (call.width * states != std::ssize(rows)) {
    link_.ending().fail_call("{} got {} factors, which are not {} whole rows", name_of(kind),
                             rows.size(), states);
  }
  const RowPlan& plan = describe(call, options, powers);
  const bool scaled = plan.parts().front().op == Op::product && !powers.empty();
  reduce_rows(steps(call), call, plan, {rows.data(), scaled ? powers.data() : nullptr}, results);
}

std::vector<Result> Rounds::allreduce(Kind kind, std::span<const double> rows, std::int64_t states,
                                      const RoundOptions& options,
                                      std::span<const std::int64_t> powers) {
  std::vector<Result> results(results_for(kind, states, options));
  allreduce(kind, rows, states, options, powers, results.data());
  return results;
}

Results by_outputs(const RoundOptions& options, std::vector<Result> results) {
  Results out;
  const auto states = std::ssize(results) / std::max<std::int64_t>(std::ssize(options.outputs), 1);
  for (auto next = results.begin(); const Output& output : options.outputs) {
    out.outputs[output.name].assign(next, next + states);
    next += states;
  }
  results.resize(states);
  out.results = std::move(results);
  return out;
}

void Rounds::dot(std::span<const double> matrix, std::span<const double> vector,
                 std::optional<std::int64_t> total_width, std::span<double> products) {
  const CallScope in_call(link_);
  Call call = begin(Kind::dot);
  call.states = std::ssize(products);
  call.width = std::ssize(vector);
  if (matrix.size() != products.size() * vector.size()) {
    if (call.states == 1) {
      link_.ending().fail_call("dot got vectors of {} and {} elements", matrix.size(),
                               vector.size());
    }
    link_.ending().fail_call(
        "dot got a matrix of {} elements, which are not {} rows of the vector's {}", matrix.size(),
        call.states, call.width);
  }
  call.total_width = checked_total(Kind::dot, total_width);
  reduce_dots(steps(call), call, matrix.data(), vector.data(), products.data());
}

void Rounds::merge(std::span<BinnedSum> sums, std::uint64_t digest) {
  const CallScope in_call(link_);
  Call call = begin(Kind::likelihood);
  call.states = std::ssize(sums);
  call.outputs_digest = digest;
  call.total_width = checked_total(Kind::likelihood, std::nullopt);
  rounds::reduce_array<BinnedSums>(
      steps(call), call, call.states, [&](std::int64_t index) { return sums[index]; },
      [&](std::int64_t index, const BinnedSum& sum) { sums[index] = sum; });
}

void Rounds::send_points(const std::optional<Points>& points) {
  const CallScope in_call(link_);
  const Call call = begin(Kind::points);
  rounds::send_points(steps(call), call, points.value_or(Points{rounds::no_more_points}));
}

std::optional<Points> Rounds::receive_points() {
  const CallScope in_call(link_);
  const Call call = begin(Kind::points);
  const Points points = rounds::receive_points(steps(call), call, points_);
  return points.count == rounds::no_more_points ? std::nullopt : std::optional(points);
}

}  // namespace prodstream::detail
