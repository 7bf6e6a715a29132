#include "models/driver/audited_computer.hpp"

#include <numeric>

#include "common/number/agreement.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail {
namespace {

// Probes take a small share of the job's time, and at most a second. If they are brief there are
// three or more, and among workers as many as it takes to find results that are finite.
constexpr double share_of_job = 0.01;
constexpr double most_seconds = 1;
constexpr double unnoticed_seconds = 0.002;
constexpr double searching_seconds = 0.05;
constexpr double brief_seconds = 0.25;
constexpr double resuming_seconds = 0.5;
constexpr std::size_t fewest_probes = 3;
constexpr std::size_t usual_probes = Evaluator::most_examined;
constexpr std::size_t most_probes = 64;

// A costlier model gets one probe: on a few workers after their second state, and on the others
// once it is a small part of their work.
constexpr int early_workers = 4;
constexpr double calls_worth_a_probe = 20;

bool is_informative(const Finding& finding) {
  return std::isfinite(finding.outputs[0].result.log_abs);
}

/// A failure to load is no state's fault.
void load_or_fail(Evaluator& evaluator, std::int64_t shard) {
  if (const auto cause = BatchGuard::attempt([&] { evaluator.load(shard); }))
    throw ModelFailure(*cause);
}

}  // namespace

AuditedComputer::AuditedComputer(std::unique_ptr<Evaluator> evaluator, const ScanContext& scan)
    : link_(scan.link),
      evaluator_(std::move(evaluator)),
      stream_(scan.stream),
      batches_(*evaluator_, stream_.info, stream_.random, worker_count(link_)),
      probed_(stream_.random),
      may_check_best_(!stream_.random && worker_index(link_) == 0) {
  scan.stream.audited = true;
}

void AuditedComputer::begin(const protocol::Opened& opened, Hooks hooks) {
  opened_ = &opened;
  progress_ = std::move(hooks.progress);
  if (!opened.checked_states.empty()) probed_shards_ = stream_.shards;
}

bool AuditedComputer::load(std::int64_t shard) {
  if (shard == evaluator_->shard()) return false;
  const double start = now();
  evaluator_->load(shard);
  loading_seconds_ = now() - start;
  return true;
}

std::int64_t AuditedComputer::compute(Range rest, const Ring& to, double& time) {
  const std::int64_t states = batches_.compute(rest, to, time);
  const std::optional<Finding>& seen = batches_.seen();
  ++calls_;
  if (!seen) return states;
  note_negatives(*seen);
  // They show the factors' type, even if there is no time for a probe.
  if (calls_ <= std::ssize(opened_->checked_states) && !stream_.random) {
    news_.others.push_back(*seen);
    has_news_ = true;
  }
  return states;
}

void AuditedComputer::note_negatives(const Finding& finding) {
  if (finding.outputs[0].negatives == 0 || std::exchange(told_negative_, true)) return;
  news_.negative_state = finding.state;
  has_news_ = true;
}

double AuditedComputer::audit() {
  double seconds = 0;
  if (!probed_ && may_begin()) {
    probed_ = has_news_ = true;
    const double start = now();
    const std::int64_t own_shard = evaluator_->shard();
    if (probe_alone()) probe_batches(now() - start);
    evaluator_->load(own_shard);
    seconds = now() - start;
    news_.noise = batches_.noise();
  }
  if (may_check_best_ && probe_seconds(stream_.shards) <= searching_seconds) {
    may_check_best_ = false;
    checks_best_ = has_news_ = true;
    news_.checks_best = evaluator_->gpu_states() == 0;
  }
  if (evaluator_->guard().goes_state_by_state() && !std::exchange(told_state_by_state_, true)) {
    news_.state_by_state = evaluator_->guard().why_state_by_state();
    news_.sent_wrong_states = batches_.missed_mixing();
    has_news_ = true;
  }
  if (std::exchange(has_news_, false)) {
    news_.stream = opened_->stream;
    link_.send(std::exchange(news_, {}));
  }
  return seconds;
}

double AuditedComputer::probe_seconds(std::int64_t shards) const {
  const bool loads = shards > 1 || evaluator_->shard() != 0;
  return static_cast<double>(shards) * (batches_.state_seconds() + (loads ? loading_seconds_ : 0));
}

double AuditedComputer::job_seconds() const {
  const std::int64_t states = stream_.info.states - opened_->first_state;
  return batches_.state_seconds() * static_cast<double>(states) *
         static_cast<double>(stream_.shards) / worker_count(link_);
}

/// The scheduler gives costlier states out one by one.
bool AuditedComputer::has_batches() const {
  return evaluator_->batch_states() > 1 && stream_.info.states > 1 &&
         1.5 * batches_.state_seconds() < CallPace::call_seconds;
}

/// It is asked after each call until it agrees, since the first may be the model's start-up.
bool AuditedComputer::may_begin() const {
  if (worker_count(link_) == 1 && opened_->checked_states.empty() && !has_batches()) return false;
  if (probe_seconds(probed_shards_) <= most_seconds) return true;
  if (worker_count(link_) == 1) return false;
  const bool early = worker_index(link_) < early_workers && opened_->checked_states.empty();
  const double worked = static_cast<double>(calls_) * batches_.state_seconds();
  return worked >= (early ? 2 : calls_worth_a_probe) * probe_seconds(probed_shards_);
}

/// They are the same on every worker.
std::vector<std::int64_t> AuditedComputer::probe_states() const {
  const std::int64_t states = stream_.info.states;
  std::vector<std::int64_t> chosen = opened_->checked_states;
  // The first ones are computed in any case.
  std::ranges::rotate(chosen, chosen.begin() + (opened_->stored_states - opened_->first_state));
  const auto add = [&](std::int64_t state) {
    if (std::ranges::count(chosen, state) == 0) chosen.push_back(state);
  };
  // Multiples of the golden ratio fall evenly on every axis of a grid.
  constexpr double golden = 0.6180339887498949;
  for (std::size_t index = 1; index <= most_probes; ++index) {
    const double fraction = std::fmod(static_cast<double>(index) * golden, 1);
    add(static_cast<std::int64_t>(fraction * static_cast<double>(states)));
    if (index > 1) continue;
    add(states - 1);
    add(0);
  }
  return chosen;
}

/// Returns false if the stream has closed meanwhile.
bool AuditedComputer::probe_alone() {
  const bool resumes = !opened_->checked_states.empty();
  const double allowed =
      std::max(share_of_job * job_seconds(), resumes ? resuming_seconds : unnoticed_seconds);
  const std::size_t usual = std::max(opened_->checked_states.size(), usual_probes);
  const double start = now();
  double next_seconds = probe_seconds(probed_shards_);
  std::size_t tried = 0;
  for (const std::int64_t state : probe_states()) {
    const double before = now();
    const double seconds = before - start + next_seconds;
    const bool wanted =
        (tried < fewest_probes && seconds <= brief_seconds) ||
        (tried < usual && seconds <= allowed) ||
        (worker_count(link_) > 1 && seconds <= std::max(allowed, searching_seconds) &&
         std::ranges::count_if(news_.alone, is_informative) < 2);
    if (tried++ > 0 && (!wanted || seconds > most_seconds)) break;
    if (std::optional<Finding> finding = examine(state, probed_shards_)) {
      note_negatives(*finding);
      news_.alone.push_back(*std::move(finding));
    }
    next_seconds = now() - before;
    if (!progress_()) return false;
  }
  return true;
}

void AuditedComputer::probe_batches(double seconds_alone) {
  // A model that gets no batch is asked again for one state, which shows how well it repeats.
  if (news_.alone.empty() || seconds_alone > (has_batches() ? most_seconds : searching_seconds))
    return;
  const std::int64_t size = std::min<std::int64_t>(
      {evaluator_->batch_states(), Evaluator::most_examined, stream_.info.states});
  const std::int64_t first = news_.alone.front().state;
  std::vector<std::int64_t> states{first};
  if (has_batches() && evaluator_->takes_any_states()) {
    for (const Finding& alone : std::span(news_.alone).subspan(1)) states.push_back(alone.state);
    std::erase_if(states, [&](std::int64_t state) { return failed_.contains(state); });
  } else if (has_batches()) {
    states.resize(size);
    std::iota(states.begin(), states.end(), std::max<std::int64_t>(first - size + 1, 0));
  }
  for (std::span<const std::int64_t> rest = states; !rest.empty();) {
    const auto batch = rest.first(std::min<std::size_t>(size, rest.size()));
    rest = rest.subspan(batch.size());
    std::vector<Finding> found;
    if (BatchGuard::attempt([&] { found = examine(batch, probed_shards_); })) {
      return;  // The BatchGuard traces that when a batch of the scan fails.
    }
    for (const Finding& in_batch : found) {
      const auto alone = std::ranges::find(news_.alone, in_batch.state, &Finding::state);
      const auto again = [&] { return examine(in_batch.state, probed_shards_); };
      if (alone != news_.alone.end() && !batches_.compare(*alone, in_batch, again)) return;
    }
    if (!progress_()) return;
  }
}

/// Over the first `shards`. It throws what the model throws.
std::vector<Finding> AuditedComputer::examine(std::span<const std::int64_t> states,
                                              std::int64_t shards) {
  const std::vector<OutputInfo> outputs = stream_.info.outputs();
  load_or_fail(*evaluator_, 0);
  std::vector<Finding> found = evaluator_->examine(states);
  for (std::int64_t shard = 1; shard < shards; ++shard) {
    load_or_fail(*evaluator_, shard);
    const std::vector<Finding> more = evaluator_->examine(states);
    for (std::size_t index = 0; index < found.size(); ++index) {
      for (std::size_t output = 0; output < outputs.size(); ++output)
        found[index].outputs[output].add_shard(outputs[output].op, more[index].outputs[output]);
    }
  }
  return found;
}

/// A state that fails is NaN if it will be stored so. Otherwise it ends the job in its turn.
std::optional<Finding> AuditedComputer::examine(std::int64_t state, std::int64_t shards) {
  std::optional<Finding> found;
  if (BatchGuard::attempt([&] { found = examine(std::span(&state, 1), shards).front(); }) &&
      !evaluator_->guard().stops_at_errors()) {
    failed_.insert(state);
    found = {state, std::vector(stream_.info.output_count(), Sample{Result::from_double(NAN)})};
  }
  return found;
}

void AuditedComputer::check_best(const Summary& summary) {
  const StreamInfo& info = stream_.info;
  if (!checks_best_ || summary.best_state < 0 || (!probed_ && info.op != Op::product)) return;
  const std::optional<Finding> best = examine(summary.best_state, stream_.shards);
  if (!best) return;
  const Sample& alone = best->outputs[0];
  const FindingComparer& comparer = batches_.comparer();
  if (comparer.distance(0, *best, {0, {{.result = summary.best, .bulk = NAN}}}) > gross_distance) {
    fail(
        "the best state, {}, is stored as {}, but alone it comes out as {}, so the results are "
        "wrong. The model mixes the states of a batch, differs between the workers, or needs the "
        "option 'random'",
        best->state, comparer.text(0, summary.best), comparer.text(0, alone.result));
  }
  if (alone.negatives > 0) link_.send(negative_factors_note(alone.negatives, true, summary, info));
}

}  // namespace prodstream::detail
