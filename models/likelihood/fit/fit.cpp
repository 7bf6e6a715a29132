#include "models/likelihood/fit/fit.hpp"

#include <cmath>

#include "common/fail.hpp"
#include "models/likelihood/fit/profile_path.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// A profile's fit that starts further below its anchor may find another maximum than the ridge's.
constexpr double fall_near_the_top = 25;

/// One fit on its way: it searches, and then probes its best point.
class FitInProgress {
 public:
  FitInProgress(const Objective& objective, const Indexes& free, const Refit& refit,
                const Poll& poll)
      : objective_(std::make_shared<Objective>(objective.on(refit.sample))),
        search_state_({*objective_, free, poll}, refit.start) {}

  [[nodiscard]] const RowChoices& sample() const { return objective_->sample(); }
  [[nodiscard]] std::optional<Depth> wanted_depth() const {
    return probe_ ? Depth::gradient : search_state_.wanted_depth();
  }
  [[nodiscard]] const Point& wanted_point() const {
    return probe_ ? probe_->point() : search_state_.wanted_point();
  }

  void take(Evaluation at) {
    if (probe_) {
      confirmed_ = probe_->confirms(at);
      probe_.reset();
      return;
    }
    if (std::isnan(at_start_)) at_start_ = at.value;
    search_state_.take(std::move(at));
    if (!search_state_.wanted_depth())
      probe_ = Probe::near(search_state_.search(), search_state_.best());
  }

  std::optional<Maximum> finish(const Point& anchor) {
    const Search& search = search_state_.search();
    Iterate& best = search_state_.best();
    const Point goal = best.point;
    std::optional<Maximum> found = judged(std::move(best), confirmed_);
    if (anchor.empty()) return found;
    const double fall_at_start = objective_->evaluate(Depth::value, anchor).value - at_start_;
    if (found && found->converged && fall_at_start < fall_near_the_top) return found;
    std::optional<Maximum> again =
        judged(maximise(search, walk_towards(search, anchor, goal)), false);
    if (!found || !again) return found ? found : again;
    // The two may be the same maximum, but for rounding.
    return again->best.at.gain_over(found->best.at) > (again->converged ? -1e-6 : 0) ? again
                                                                                     : found;
  }

 private:
  std::optional<Maximum> judged(Iterate best, bool confirmed) const {
    if (!std::isfinite(best.at.value)) return std::nullopt;
    return assess_convergence(objective_, search_state_.search(), std::move(best), confirmed);
  }

  std::shared_ptr<const Objective> objective_;
  TrustRegionSearch search_state_;
  std::optional<Probe> probe_;
  bool confirmed_ = false;
  double at_start_ = NAN;  ///< ln L.
};

/// A fit's own work for one step takes some microseconds.
constexpr std::int64_t fits_a_task = 4;

/// Evaluates, in one pass, all points that are wanted at this depth. Returns whether there were
/// any.
bool advance(const Objective& objective, std::vector<std::unique_ptr<FitInProgress>>& attempts,
             Depth depth) {
  std::vector<FitInProgress*> waiting;
  std::vector<double> points;
  std::vector<const RowChoices*> samples;
  for (const std::unique_ptr<FitInProgress>& attempt : attempts) {
    if (attempt->wanted_depth() != depth) continue;
    waiting.push_back(attempt.get());
    points.insert(points.end(), attempt->wanted_point().begin(), attempt->wanted_point().end());
    samples.push_back(&attempt->sample());
  }
  if (waiting.empty()) return false;
  std::vector<Evaluation> found = objective.evaluate_each(depth, points, samples);
  objective.term(0).cores().for_each(
      std::ssize(waiting),
      [&](std::size_t index) { waiting[index]->take(std::move(found[index])); }, fits_a_task);
  return true;
}

void fit_together(const Objective& objective, const Indexes& free, std::span<const Refit> refits,
                  const Poll& poll, std::span<std::optional<Maximum>> maxima) {
  Cores& cores = objective.term(0).cores();
  const std::int64_t count = std::ssize(refits);
  std::vector<std::unique_ptr<FitInProgress>> attempts(count);
  cores.for_each(
      count,
      [&](std::size_t index) {
        attempts[index] = std::make_unique<FitInProgress>(objective, free, refits[index], poll);
      },
      fits_a_task);
  do {
    poll();
  } while (advance(objective, attempts, Depth::hessian) ||
           advance(objective, attempts, Depth::gradient));

  // A job's workers must make their further calls in one order. A few fits share the cores instead.
  const bool in_turn = objective.is_spread() || count < cores.size();
  cores.for_each(
      count,
      [&](std::size_t index) {
        maxima[index] = attempts[index]->finish(refits[index].anchor);
        attempts[index].reset();
      },
      in_turn ? count : 1);
}

/// On a GPU each core takes a group of fits, so that one group's pass runs while the others find
/// their next steps. Smaller groups would spend their time on launches.
std::int64_t groups_for(const Objective& objective, std::int64_t fits) {
  constexpr std::int64_t least_group = 16;
  Term& term = objective.term(0);
  if (fits < 2 * least_group || objective.is_spread() || !term.is_on_gpu(Depth::hessian)) return 1;
  return std::min<std::int64_t>(fits / least_group, term.cores().size());
}

}  // namespace

std::vector<std::optional<Maximum>> fit_each(const Objective& objective, const Indexes& free,
                                             std::span<const Refit> refits, const Poll& poll) {
  const Poll on_this_thread = [&poll, caller = std::this_thread::get_id()] {
    if (std::this_thread::get_id() == caller) poll();
  };
  const std::int64_t count = std::ssize(refits);
  const std::int64_t groups = groups_for(objective, count);
  std::vector<std::optional<Maximum>> maxima(count);
  objective.term(0).cores().for_each(groups, [&](std::int64_t group) {
    const std::int64_t first = count * group / groups;
    const std::int64_t size = count * (group + 1) / groups - first;
    fit_together(objective, free, refits.subspan(first, size), on_this_thread,
                 std::span(maxima).subspan(first, size));
  });
  return maxima;
}

Maximum fit(const Objective& objective, const Indexes& free, const Point& start, const Poll& poll) {
  const Refit whole{start, objective.sample()};
  std::optional<Maximum> maximum = std::move(fit_each(objective, free, {&whole, 1}, poll).front());
  if (!maximum) fail("the start is impossible: {}", objective.why_impossible(start));
  return std::move(*maximum);
}

}  // namespace prodstream::detail::likelihood
