// The C++ interface.

#include "prodstream/likelihood.hpp"

#include <cmath>
#include <ostream>

#include "common/fail.hpp"
#include "common/number/float_environment.hpp"
#include "models/likelihood/fit/fit.hpp"
#include "models/likelihood/serving.hpp"
#include "worker/rounds/rounds.hpp"

namespace prodstream {

using namespace detail;
using namespace detail::likelihood;

namespace {

std::vector<NamedArray> columns_for(const formula::Definition& definition,
                                    const std::vector<NamedArray>& given) {
  if (given.empty()) fail("the likelihood has no data");
  if (definition.columns.empty()) return given;
  std::vector<NamedArray> chosen;
  for (const std::string_view name : definition.columns) {
    const auto found = std::ranges::find(given, name, &NamedArray::name);
    if (found == given.end()) fail("the data has no column '{}'", name);
    chosen.push_back(*found);
  }
  return chosen;
}

std::vector<Parameter> parameters_for(const formula::Definition& definition,
                                      const std::vector<NamedArray>& columns,
                                      const LikelihoodInputs& inputs) {
  std::vector<Parameter> all;
  for (std::size_t index = 0; definition.regression && index < columns.size(); ++index)
    all.push_back({index == 0 ? "intercept" : columns[index].name});
  for (const char* const name : definition.parameters) all.push_back({name});
  const auto named = [&](const std::string& name) -> Parameter& {
    const auto found = std::ranges::find(all, name, &Parameter::name);
    if (found == all.end()) fail("the formula has no parameter '{}'", name);
    return *found;
  };
  for (const auto& [name, start] : inputs.start) named(name).start = start;
  for (const auto& [name, bounds] : inputs.bounds) named(name).bounds = bounds;
  for (const Parameter& parameter : all) {
    if (!inputs.start.contains(parameter.name)) fail("{} needs a start", parameter.name);
  }
  return all;
}

Indexes free_parameters(const Objective& objective, const NamedValues& fixed) {
  Indexes free;
  for (std::size_t index = 0; index < objective.parameters().size(); ++index) {
    if (!fixed.contains(objective.parameters()[index].name)) free.push_back(index);
  }
  return free;
}

/// The likelihood's start, but for these values. Later ones win.
Point start_with(const Objective& objective, std::initializer_list<NamedValues> given) {
  Point start;
  for (const Parameter& parameter : objective.parameters()) start.push_back(parameter.start);
  for (const NamedValues& values : given) {
    for (const auto& [name, value] : values) start[objective.index_of(name)] = value;
  }
  return start;
}

}  // namespace

Likelihood::Likelihood(const formula::Definition& definition, const LikelihoodInputs& inputs,
                       int /*tag*/) {
  const std::vector<NamedArray> columns = columns_for(definition, inputs.data);
  Density density{formula::record_formula(definition, static_cast<int>(columns.size()))};
  const auto copies = std::make_shared<std::vector<std::vector<double>>>();
  const auto keep = [&](std::span<const double> values) {
    copies->emplace_back(values.begin(), values.end());
    return static_cast<int>(copies->size()) - 1;
  };
  for (const NamedArray& column : columns) keep(column.values);
  if (!inputs.counts.empty()) density.count_column = keep(inputs.counts);
  if (!inputs.weights.empty()) density.weight_column = keep(inputs.weights);
  for (std::size_t row = 0; definition.objection != nullptr && row < copies->front().size();
       ++row) {
    const double value = copies->front()[row];
    if (const char* const reason = definition.objection(value))
      fail("row {} holds {}: {}", row, value, reason);
  }
  objective_ = std::make_shared<Objective>(
      std::move(density),
      Data{{copies->begin(), copies->end()},
           copies,
           inputs.job != nullptr ? &Rounds::of(*inputs.job) : nullptr},
      DeviceOptions(inputs.device, inputs.threads), parameters_for(definition, columns, inputs));
}

std::vector<std::string> Likelihood::names() const {
  std::vector<std::string> all;
  for (const Parameter& parameter : objective_->parameters()) all.push_back(parameter.name);
  return all;
}

double Likelihood::operator()(std::span<const double> point) const {
  return objective_->evaluate(Depth::value, point).value;
}

Likelihood::Slope Likelihood::value_and_gradient(std::span<const double> point) const {
  Evaluation at = objective_->evaluate(Depth::gradient, point);
  return {at.value, std::move(at.gradient)};
}

std::vector<double> Likelihood::hessian(std::span<const double> point) const {
  return objective_->evaluate(Depth::hessian, point).matrix.elements;
}

Fit Likelihood::fit(const FitOptions& options) const {
  return Fit(likelihood::fit(*objective_, free_parameters(*objective_, options.fixed),
                             start_with(*objective_, {options.start, options.fixed}), [] {}));
}

Likelihood::Fits Likelihood::fit_each(const NamedValues& fixed,
                                      std::span<const Refit> refits) const {
  Fits fits;
  for (std::optional<Maximum>& maximum :
       likelihood::fit_each(*objective_, free_parameters(*objective_, fixed), refits, [] {})) {
    fits.push_back(maximum ? std::optional(Fit(std::move(*maximum))) : std::nullopt);
  }
  return fits;
}

Likelihood::Fits Likelihood::profile(const std::vector<NamedValues>& points,
                                     const FitOptions& options) const {
  const NamedValues best = fit(options).values;
  NamedValues fixed = options.fixed;
  std::vector<Refit> refits;
  for (const NamedValues& point : points) {
    const auto name_of = &NamedValues::value_type::first;
    if (!std::ranges::equal(point, points.front(), {}, name_of, name_of))
      fail("a profile's points must all name the same parameters");
    fixed.insert(point.begin(), point.end());
    refits.push_back({start_with(*objective_, {best, point}), objective_->sample(),
                      start_with(*objective_, {best})});
  }
  return fit_each(fixed, refits);
}

Likelihood::Fits Likelihood::bootstrap(std::int64_t count, std::uint64_t seed,
                                       const FitOptions& options) const {
  for (std::size_t term = 0; term < objective_->terms(); ++term) {
    if (objective_->is_spread() || objective_->term(term).density().count_column)
      fail("a bootstrap takes a likelihood that has neither a job nor counts");
  }
  const Point best = start_with(*objective_, {fit(options).values});
  std::vector<Refit> refits;
  refits.reserve(std::max<std::int64_t>(count, 0));
  for (std::int64_t number = 0; number < count; ++number)
    refits.push_back({best, objective_->drawn(seed, number)});
  return fit_each(options.fixed, refits);
}

LikelihoodServer Job::serve(const Likelihood& likelihood) {
  LikelihoodServer server;
  server.serving_ = Serving::start(*rounds_, likelihood.objective_);
  return server;
}

Likelihood Likelihood::operator+(const Likelihood& other) const {
  Likelihood sum = *this;
  sum.objective_ = std::make_shared<Objective>(*objective_, *other.objective_);
  return sum;
}

Fit::Fit(Maximum found)
    : converged(found.converged),
      message(found.message),
      log_likelihood(found.best.at.value),
      covariance(found.covariance.elements),
      maximum_(std::make_shared<Maximum>(std::move(found))) {
  const FloatEnvironment environment;
  for (std::size_t i = 0; const Parameter& parameter : maximum_->objective->parameters()) {
    values[parameter.name] = maximum_->best.point[i];
    errors[parameter.name] = std::sqrt(maximum_->covariance(i, i));
    ++i;
  }
}

Bounds Fit::interval(std::string_view name, std::optional<double> level) const {
  return likelihood::interval(*maximum_, maximum_->objective->index_of(name), level, [] {});
}

std::ostream& operator<<(std::ostream& out, const Fit& fit) {
  return out << table_of(*fit.maximum_);
}

}  // namespace prodstream
