#include "models/likelihood/objective.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "common/fail.hpp"
#include "common/number/float_environment.hpp"

namespace prodstream::detail::likelihood {
namespace {

void add_exactly(Evaluation& total, double value, double remainder) {
  const scalar::Accumulator sum = scalar::two_sum(total.value, value);
  total.value = sum.hi;
  total.remainder += sum.lo + remainder;
}

bool allows(const Bounds& bounds, double value) {
  return value >= bounds.low && value <= bounds.high;
}

}  // namespace

Objective::Objective(Density density, Data data, DeviceOptions device_options,
                     std::vector<Parameter> parameters)
    : parameters_(std::move(parameters)),
      has_kinks_(density.has_kinks()),
      has_weights_(density.weight_column.has_value()) {
  const FloatEnvironment environment;
  require_valid_parameters();
  if (density.formula.outputs.size() != 1 || density.formula.outputs.front().op == Op::sum)
    fail("a likelihood has one output, whose op is product or log_product");
  Point start;
  std::vector<std::size_t> places;
  for (const Parameter& parameter : parameters_) {
    places.push_back(start.size());
    start.push_back(parameter.start);
  }
  const bool has_integrals = density.has_integrals();
  parts_.push_back(
      {std::make_shared<Term>(std::move(density), std::move(data), std::move(device_options)),
       std::move(places), has_integrals});
  sample_.push_back(term(0).all_rows());
  if (!std::isfinite(evaluate(Depth::value, start).value))
    fail("the start is impossible: {}", why_impossible(start));
}

Objective::Objective(const Objective& a, const Objective& b)
    : parameters_(a.parameters_),
      parts_(a.parts_),
      sample_(a.sample_),
      has_kinks_(a.has_kinks_ || b.has_kinks_),
      has_weights_(a.has_weights_ || b.has_weights_) {
  const FloatEnvironment environment;
  if (a.term(0).job() != b.term(0).job())
    fail("two likelihoods that are added have the same job, or none");
  sample_.insert(sample_.end(), b.sample_.begin(), b.sample_.end());
  for (const Parameter& other : b.parameters_) {
    const auto own = std::ranges::find(parameters_, other.name, &Parameter::name);
    if (own == parameters_.end()) {
      parameters_.push_back(other);
    } else {
      own->bounds = {std::max(own->bounds.low, other.bounds.low),
                     std::min(own->bounds.high, other.bounds.high)};
      if (!allows(own->bounds, own->start)) own->start = other.start;
      if (!allows(own->bounds, own->start))
        own->start = std::midpoint(own->bounds.low, own->bounds.high);
    }
  }
  require_valid_parameters();
  for (Part part : b.parts_) {
    for (std::size_t& place : part.places) place = index_of(b.parameters_[place].name);
    parts_.push_back(std::move(part));
  }
}

void Objective::require_valid_parameters() const {
  if (parameters_.empty() || parameters_.size() > most_parameters)
    fail("a likelihood has from 1 to {} parameters, not {}", most_parameters, parameters_.size());
  for (const auto& [name, start, bounds] : parameters_) {
    if (!(bounds.low < bounds.high))
      fail("the bounds of {} are {} and {}, but the first must be lower", name, bounds.low,
           bounds.high);
    if (!std::isfinite(start) || !allows(bounds, start))
      fail("{} starts at {}, which is not between {} and {}", name, start, bounds.low, bounds.high);
  }
}

std::size_t Objective::index_of(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::name);
  if (found != parameters_.end()) return found - parameters_.begin();
  std::vector<std::string> names;
  names.reserve(parameters_.size());
  for (const Parameter& parameter : parameters_) names.push_back(parameter.name);
  fail("there is no parameter '{}', only {}", name, fmt::join(names, ", "));
}

Objective Objective::on(RowChoices sample) const {
  Objective other = *this;
  other.sample_ = std::move(sample);
  return other;
}

RowChoices Objective::drawn(std::uint64_t seed, std::int64_t number) const {
  RowChoices sample = sample_;
  const std::uint64_t own_seed = random_word(random_word(seed, 0), number);
  for (std::size_t index = 0; index < sample.size(); ++index)
    sample[index].seed = random_word(own_seed, index) | 1;
  return sample;
}

std::int64_t Objective::rows() const {
  std::int64_t count = 0;
  for (const RowChoice& chosen : sample_) count += chosen.count;
  return count;
}

double Objective::roughness() const {
  double rows = 0;
  for (std::size_t index = 0; index < parts_.size(); ++index)
    rows += parts_[index].has_integrals ? static_cast<double>(sample_[index].count + 1) : 0;
  return 1e-11 * rows;
}

std::vector<double> Objective::points_for(const Part& part, std::span<const double> points) const {
  std::vector<double> own;
  for (std::size_t first = 0; first < points.size(); first += parameters_.size()) {
    for (const std::size_t place : part.places) own.push_back(points[first + place]);
  }
  return own;
}

/// Without weights, the gradient's covariance is the negated Hessian.
Depth Objective::depth_for(const Part& part, Depth depth) {
  return depth == Depth::scatter && !part.term->density().weight_column ? Depth::hessian : depth;
}

void Objective::add(const Part& part, Depth depth, const Term::Total* own, Evaluation& total) {
  add_exactly(total, own->value, own->remainder);
  for (std::size_t i = 0; depth >= Depth::gradient && i < part.places.size(); ++i)
    total.gradient[part.places[i]] += (++own)->value;
  const double sign = depth_for(part, depth) == depth ? 1 : -1;
  for (std::size_t i = 0; depth >= Depth::hessian && i < part.places.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double& element = total.matrix(part.places[i], part.places[j]);
      element += sign * (++own)->value;
      total.matrix(part.places[j], part.places[i]) = element;
    }
  }
}

std::vector<Evaluation> Objective::evaluate_each(Depth depth, std::span<const double> points,
                                                 std::span<const RowChoices* const> samples) const {
  const std::size_t size = parameters_.size();
  if (points.size() % size != 0) fail("a point has {} parameters, not {}", size, points.size());
  std::vector<Evaluation> totals(points.size() / size);
  std::vector<std::vector<Term::Total>> by_part;
  for (const Part& part : parts_) {
    std::vector<RowChoice> rows(totals.size(), sample_[by_part.size()]);
    for (std::size_t point = 0; point < samples.size(); ++point)
      rows[point] = (*samples[point])[by_part.size()];
    by_part.push_back(part.term->evaluate(depth_for(part, depth), points_for(part, points), rows));
  }
  const auto add_up = [&](std::size_t point) {
    Evaluation& total = totals[point];
    total.gradient.resize(depth >= Depth::gradient ? size : 0);
    total.matrix = Matrix(depth >= Depth::hessian ? size : 0);
    for (std::size_t index = 0; index < parts_.size(); ++index)
      add(parts_[index], depth, &by_part[index][by_part[index].size() / totals.size() * point],
          total);
    bool possible = total.value > -HUGE_VAL;
    for (std::size_t i = 0; i < size; ++i)
      possible &= allows(parameters_[i].bounds, points[point * size + i]);
    if (!possible) total.value = -HUGE_VAL;
    if (std::isfinite(total.value)) return;
    total.remainder = 0;
    std::ranges::fill(total.gradient, NAN);
    std::ranges::fill(total.matrix.elements, NAN);
  };
  term(0).cores().for_each(std::ssize(totals), add_up, 64);
  return totals;
}

Evaluation Objective::evaluate(Depth depth, std::span<const double> point) const {
  if (point.size() != parameters_.size())
    fail("a point has {} parameters, not {}", parameters_.size(), point.size());
  return std::move(evaluate_each(depth, point).front());
}

std::string Objective::why_impossible(std::span<const double> point) const {
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const auto& [name, start, bounds] = parameters_[i];
    if (!allows(bounds, point[i]))
      return fmt::format("{} is {}, which is not between {} and {}", name, point[i], bounds.low,
                         bounds.high);
  }
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    Term& term = *parts_[index].term;
    const std::vector<double> own = points_for(parts_[index], point);
    if (std::isfinite(term.evaluate(Depth::value, own, {&sample_[index], 1}).front().value))
      continue;
    return (parts_.size() > 1 ? fmt::format("in term {} of the sum, ", index + 1) : "") +
           term.why_impossible(own);
  }
  return "the sum of its terms overflows";
}

}  // namespace prodstream::detail::likelihood
