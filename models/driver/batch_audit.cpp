#include "models/driver/batch_audit.hpp"

#include "common/clock.hpp"
#include "common/number/agreement.hpp"
#include "common/transport/blame.hpp"

namespace prodstream::detail {
namespace {

/// Beside a state that takes this long, a look at its factors costs nothing.
constexpr double slow_state_seconds = 0.05;
/// Costly stretches of this many states are found, unless the states before them are very cheap.
constexpr std::int64_t least_spacing = 256;
constexpr std::int64_t most_timed = 64;
/// A stop loses little with a shorter batch.
constexpr std::int64_t long_batch = 16;
constexpr double small_beside_a_piece = 2e-4;  ///< In seconds.

/// One impossible state often spoils the rest of its batch, or makes the model return a constant
/// for all.
bool looks_spoiled(Range batch, const Ring& ring) {
  const std::vector<Part>& parts = ring.shape().parts;
  if (ring.shape().doubles(0) == 0) return false;
  const auto head = [&](std::size_t output, std::int64_t state) {
    return ring.at(output, state).values[0];
  };
  for (std::size_t output = 0; output < parts.size(); ++output) {
    if (ring.shape().doubles(output) > 0 &&
        can_spoil(parts[output].op, head(output, batch.end - 1))) {
      return true;
    }
  }
  return head(0, batch.first) == head(0, batch.end - 1);
}

}  // namespace

BatchAudit::BatchAudit(Evaluator& evaluator, const StreamInfo& info, bool random, int workers)
    : evaluator_(evaluator),
      random_(random),
      comparer_(info),
      noise_(info.output_count()),
      any_uncompared_(workers > 1) {}

std::int64_t BatchAudit::compute(Range rest, const Ring& to, double& time) {
  if (rest.first != next_state_ || rest.first > ahead_state_) ahead_state_ = -1;
  const auto most = [&] {
    return std::min({evaluator_.batch_states(), pace_.limit(), rest.states()});
  };
  if (ahead_state_ < 0 && most() > 1 && look_ahead(rest, most())) time = now();
  const Range batch{rest.first, rest.first + most()};
  // The states of a piece are of one shard, and the next piece may be of another.
  next_state_ = batch.end < rest.end ? batch.end : -1;

  const bool has_ahead_state = ahead_state_ >= 0 && ahead_state_ < batch.end && ahead_finding_;
  const std::int64_t watched = has_ahead_state                       ? ahead_state_
                               : state_seconds_ > slow_state_seconds ? batch.first
                                                                     : -1;
  const double start = time;
  seen_ = evaluator_.compute_and_watch(batch, to, watched);
  time = now();
  const double seconds = time - start;
  state_seconds_ = seconds / static_cast<double>(batch.states());
  pace_.record(batch.states(), seconds, usual_batch(), usual_batch());
  lookahead_budget_.earn(seconds);
  suspect_budget_.earn(seconds);
  if (random_ || batch.states() == 1 || evaluator_.guard().goes_state_by_state())
    return batch.states();

  const bool suspect = looks_spoiled(batch, to);
  if (suspect || has_ahead_state) {
    if (!check(batch, to, suspect, has_ahead_state)) evaluator_.compute(batch, to);
    time = now();
  }
  last_was_suspect_ = suspect;
  any_uncompared_ = any_uncompared_ || !has_ahead_state;
  return batch.states();
}

/// Returns whether the batch may stand.
bool BatchAudit::check(Range batch, const Ring& to, bool suspect, bool has_ahead_state) {
  if (suspect && !check_suspect(batch, to)) return false;
  if (!has_ahead_state || !ahead_finding_ || !seen_ || compare_with_batch(*ahead_finding_, *seen_))
    return true;
  missed_mixing_ = gross_ && any_uncompared_ && !suspect;
  return false;
}

/// Tries the last state of a stretch that is long enough to pay for that, and then times some
/// states within it. The first stretches are single batches. Returns whether there was time.
bool BatchAudit::look_ahead(Range rest, std::int64_t batch_states) {
  const double price = try_price();
  const auto left = static_cast<double>(rest.states());
  const double stretch = price / lookahead_share / std::max(state_seconds_, 1e-10);
  const bool is_free = lookahead_budget_.is_free(price);
  const bool paces = usual_batch() >= long_batch;
  // Otherwise the start of a piece would go unseen while the last piece's lookahead is paid off.
  const bool pays_soon = paces && pace_.limit() > batch_states &&
                         (price < small_beside_a_piece || 8 * left >= stretch);
  if (!lookahead_budget_.spend(price) && !pays_soon) return false;
  const auto reach = static_cast<std::int64_t>(left < 1.5 * stretch ? left : stretch);
  const std::int64_t ahead = evaluator_.space().read_ahead(
      Range{rest.first, rest.first + (is_free ? batch_states : std::max(batch_states, reach))});
  const auto finds_costly = [&](double seconds) {
    const bool costly = pace_.record(1, seconds, usual_batch(), ahead + usual_batch());
    if (costly) lookahead_budget_.pay(seconds);
    return costly;
  };
  ahead_state_ = rest.first + ahead - 1;
  double start = now();
  ahead_finding_ = evaluator_.examine(ahead_state_);
  const double seconds = now() - start;
  try_seconds_ = std::min(try_seconds_, seconds);
  if (finds_costly(seconds) || !paces) return true;

  std::vector<std::int64_t> within;
  const std::int64_t spacing = std::max({batch_states, least_spacing, ahead / most_timed + 1});
  for (std::int64_t state = rest.first + spacing - 1; state < ahead_state_; state += spacing)
    within.push_back(state);
  if (within.empty()) return true;
  start = now();
  evaluator_.try_out(within);
  const double of_others = static_cast<double>(within.size() - 1) * state_seconds_;
  finds_costly(std::max(now() - start - of_others, pace_.call_price()));
  return true;
}

/// A try takes about as long again for its comparison.
double BatchAudit::try_price() const {
  return try_seconds_ < HUGE_VAL ? 2 * try_seconds_ : pace_.call_price();
}

/// A GPU's long calls are its compiler's, so its batches are left as they are.
std::int64_t BatchAudit::usual_batch() const {
  return evaluator_.gpu_states() > 0 ? 1 : evaluator_.batch_states();
}

/// Returns false if a state that looks spoiled gives another result when it is computed alone.
bool BatchAudit::check_suspect(Range batch, const Ring& to) {
  for (const std::int64_t state : {batch.first, batch.end - 1}) {
    if (state == batch.first && last_was_suspect_) continue;
    if (!suspect_budget_.spend(try_price())) break;
    const double start = now();
    const std::optional<Finding> alone = evaluator_.examine(state);
    if (const double seconds = now() - start; seconds > slow_state_seconds)
      suspect_budget_.pay(seconds);
    if (alone && !compare_with_batch(*alone, evaluator_.written(state, to))) return false;
  }
  return true;
}

bool BatchAudit::compare_with_batch(const Finding& alone, const Finding& in_batch) {
  return compare(alone, in_batch, [&] { return evaluator_.examine(alone.state); });
}

std::optional<std::size_t> BatchAudit::differing_output(const Finding& a, const Finding& b) const {
  for (std::size_t output = 0; output < noise_.size(); ++output) {
    if (comparer_.distance(output, a, b) > batch_tolerance(comparer_.bits(output))) return output;
  }
  return std::nullopt;
}

bool BatchAudit::compare(const Finding& alone, const Finding& in_batch,
                         const std::function<std::optional<Finding>()>& again) {
  comparer_.see(alone);
  gross_ = false;
  for (std::size_t output = 0; output < noise_.size(); ++output) {
    const double distance = comparer_.distance(output, alone, in_batch);
    if (distance <= gross_distance) noise_[output] = std::max(noise_[output], distance);
    gross_ = gross_ || distance > gross_distance;
  }
  const std::optional<std::size_t> output = differing_output(alone, in_batch);
  if (!output) return true;

  const auto text = [&](std::size_t index, const Finding& finding) {
    return comparer_.text(index, finding.outputs[index].result);
  };
  const Finding repeated = again().value_or(alone);
  if (const std::optional<std::size_t> unrepeatable = differing_output(alone, repeated)) {
    fail(
        "the model does not repeat itself: {} had other factors the second time ({}, then {}). "
        "Most likely it draws random numbers, or keeps something from its earlier calls. If the "
        "factors are meant to differ from call to call, say so with the option 'random'",
        comparer_.name(*unrepeatable, alone.state), text(*unrepeatable, alone),
        text(*unrepeatable, repeated));
  }
  evaluator_.guard().go_state_by_state(fmt::format(
      "{} has other factors alone than in a batch ({} and {})",
      comparer_.name(*output, alone.state), text(*output, alone), text(*output, in_batch)));
  return false;
}

}  // namespace prodstream::detail
