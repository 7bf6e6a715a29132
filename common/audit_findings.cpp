#include "common/audit_findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/number/agreement.hpp"

namespace prodstream::detail {
namespace {

/// About the magnitude that three quarters of the finite terms do not pass.
double upper_quartile(std::span<const double> terms) {
  std::vector<double> some;
  for (std::size_t index = 0; index < terms.size(); index += terms.size() / 256 + 1) {
    if (std::isfinite(terms[index])) some.push_back(std::fabs(terms[index]));
  }
  if (some.empty()) return 0;
  const auto quartile = some.begin() + (std::ssize(some) - 1) * 3 / 4;
  std::ranges::nth_element(some, quartile);
  return *quartile;
}

}  // namespace

void Sample::add_factors(Op op, std::span<const double> factors) {
  const FloatEnvironment environment;
  bits = std::max(bits, significant_bits(factors));
  if (op == Op::product) {
    negatives += std::ranges::count_if(factors, [](double factor) { return factor < 0; });
    return;
  }
  const double most = upper_quartile(factors);
  double all = 0;
  double cut = 0;
  for (const double term : factors) {
    all += std::fabs(term);
    cut += std::min(std::fabs(term), most);
  }
  magnitude += all;
  bulk += cut;
}

void Sample::add_shard(Op op, const Sample& other) {
  const FloatEnvironment environment;
  result = op == Op::sum ? result + other.result : result * other.result;
  magnitude += other.magnitude;
  bulk += other.bulk;
  bits = std::max(bits, other.bits);
  negatives += other.negatives;
}

FindingComparer::FindingComparer(const StreamInfo& info) {
  for (const OutputInfo& output : info.outputs()) outputs_.push_back({output});
}

void FindingComparer::see(const Finding& finding) {
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    Output& output = outputs_[index];
    const Sample& sample = finding.outputs.at(index);
    output.bits = std::max(output.bits, sample.bits);
    if (output.magnitude == 0 && std::isfinite(sample.magnitude))
      output.magnitude = sample.magnitude;
    if (output.bulk == 0 && std::isfinite(sample.bulk)) output.bulk = sample.bulk;
  }
}

double FindingComparer::distance(std::size_t index, const Finding& a, const Finding& b) const {
  const FloatEnvironment environment;
  const Output& output = outputs_[index];
  const Sample& first = a.outputs[index];
  const Sample& second = b.outputs[index];
  const double of_results =
      detail::distance(output.op, output.total_width, first.result, second.result,
                       Result::from_double(first.magnitude + output.magnitude));
  if (!std::isfinite(first.result.log_abs)) return of_results;
  const double floor = output.op == Op::sum ? output.bulk : static_cast<double>(output.total_width);
  return environment.pin(
      std::fmax(of_results, std::fabs(first.bulk - second.bulk) / (first.bulk + floor)));
}

std::string FindingComparer::name(std::size_t output, std::int64_t state) const {
  const std::string& name = outputs_[output].name;
  return name.empty() ? fmt::format("state {}", state)
                      : fmt::format("output '{}' of state {}", name, state);
}

std::string FindingComparer::text(std::size_t output, const Result& result) const {
  if (outputs_[output].op != Op::log_product || !std::isfinite(result.log_abs))
    return result.to_string();
  return fmt::format("exp({})", result.log_abs);
}

}  // namespace prodstream::detail
