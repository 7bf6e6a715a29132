#include <fmt/format.h>

#include <cmath>

#include "common/number/float_environment.hpp"
#include "models/likelihood/fit/fit.hpp"

namespace prodstream::detail::likelihood {

std::string table_of(const Maximum& maximum) {
  const FloatEnvironment environment;
  const std::vector<Parameter>& parameters = maximum.objective->parameters();
  std::size_t width = std::string_view("parameter").size();
  for (const Parameter& parameter : parameters) width = std::max(width, parameter.name.size());
  std::string text =
      fmt::format("{}{}\nln L = {:.12g} after {} steps\n{:{}}  {:>16}  {:>10}",
                  maximum.converged ? "" : "NOT converged: ", maximum.message,
                  maximum.best.at.value, maximum.best.steps, "parameter", width, "value", "error");
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const double error = std::sqrt(maximum.covariance(i, i));
    const std::string shown = std::ranges::count(maximum.free, i) == 0 ? "fixed"
                              : !maximum.converged                     ? "unknown"
                              : std::isnan(error) ? "at a bound"
                                                  : fmt::format("{:.3g}", error);
    text += fmt::format("\n{:{}}  {:16.9g}  {:>10}", parameters[i].name, width,
                        maximum.best.point[i], shown);
  }
  return text;
}

}  // namespace prodstream::detail::likelihood
