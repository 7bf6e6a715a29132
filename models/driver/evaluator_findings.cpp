// What an Evaluator shows to the audit.

#include <cmath>

#include "kernels/simd.hpp"
#include "models/driver/evaluator.hpp"

namespace prodstream::detail {
namespace {

Result result_in(const Ring& ring, std::size_t output, std::int64_t state) {
  const Op op = ring.shape().parts[output].op;
  const Source source = ring.source(output, state);
  alignas(16) double partial[partial_width] = {};
  std::int64_t extra[extra_words(Op::sum)];
  const Partials folded{partial, extra};
  if (!source.folded) kernels::fold(op, source, 1, folded);
  Result result;
  kernels::round(op, source.folded ? source : folded.source(), 1, &result);
  return result;
}

}  // namespace

void Evaluator::gather_parameters(std::span<const std::int64_t> states) {
  const std::size_t count = space_.parameter_count();
  parameters_.resize(states.size() * count);
  for (std::size_t index = 0; index < states.size(); ++index)
    space_.parameters(states[index], std::span(parameters_).subspan(index * count, count));
}

void Evaluator::watch(Range states) {
  watched_ = states;
  findings_.assign(states.states(), {0, std::vector<Sample>(widths_.size())});
}

void Evaluator::observe(const Factors& factors, Range range, bool first_slice) {
  const std::int64_t end = std::min(range.end, watched_.end);
  for (std::int64_t state = std::max(range.first, watched_.first); state < end; ++state) {
    std::vector<Sample>& samples = findings_[state - watched_.first].outputs;
    const std::int64_t index = state - range.first;
    for (std::size_t output = 0; output < samples.size(); ++output) {
      Sample& sample = samples[output];
      if (first_slice) sample = {};
      if (!factors.on_device.empty() && factors.on_device[output].reader != nullptr) {
        sample.bits = factors.on_device[output].element_bytes == sizeof(float) ? 24 : 53;
        sample.bulk = NAN;
        continue;
      }
      const Source& rows = factors.outputs[output];
      sample.add_factors(stream_.info.op_of(output),
                         std::span(rows.values + index * rows.stride, rows.width));
    }
    if (factors.priors != nullptr && stream_.info.op == Op::product)
      samples[0].negatives += std::isless(factors.priors[index], 0) ? 1 : 0;
  }
}

std::vector<Finding> Evaluator::take_findings(const Ring& ring) {
  for (std::int64_t state = watched_.first; state < watched_.end; ++state) {
    Finding& finding = findings_[state - watched_.first];
    finding.state = state;
    for (std::size_t output = 0; output < widths_.size(); ++output) {
      Sample& sample = finding.outputs[output];
      sample.result = result_in(ring, output, state);
      if (std::isnan(sample.bulk)) sample.magnitude = std::fabs(sample.result.to_double());
    }
  }
  watched_ = {};
  return std::move(findings_);
}

std::vector<Finding> Evaluator::examine(std::span<const std::int64_t> states) {
  if (!examined_) {
    RowShape shape;
    for (const OutputInfo& output : stream_.info.outputs()) shape.parts.push_back({output.op});
    examined_.emplace(shape, 0, most_examined);
  }
  const Range range{states.front(), states.front() + std::ssize(states)};
  gather_parameters(states);
  powers_.resize(states.size());
  Ring& ring = **examined_;  // NOLINT(bugprone-unchecked-optional-access)
  ring.move_origin(range.first);
  watch(range);
  const std::int64_t from_gpu = gpu_states_;
  evaluate(range, parameters_.data(), ring);
  gpu_states_ = from_gpu;
  std::vector<Finding> found = take_findings(ring);
  for (std::size_t index = 0; index < states.size(); ++index) found[index].state = states[index];
  return found;
}

std::optional<Finding> Evaluator::examine(std::int64_t state) {
  std::optional<Finding> found;
  BatchGuard::attempt([&] { found = std::move(examine(std::span(&state, 1)).front()); });
  return found;
}

void Evaluator::try_out(std::span<const std::int64_t> states) {
  gather_parameters(states);
  BatchGuard::attempt([&] { evaluate_and_drop(states, parameters_.data()); });
}

std::optional<Finding> Evaluator::compute_and_watch(Range range, const Ring& to,
                                                    std::int64_t watched) {
  watched_ = {};
  if (watched >= 0) watch({watched, watched + 1});
  compute(range, to);
  if (watched < 0) return std::nullopt;
  return std::move(take_findings(to).front());
}

Finding Evaluator::written(std::int64_t state, const Ring& ring) const {
  Finding finding{state, {}};
  for (std::size_t output = 0; output < widths_.size(); ++output)
    finding.outputs.push_back({.result = result_in(ring, output, state), .bulk = NAN});
  return finding;
}

}  // namespace prodstream::detail
