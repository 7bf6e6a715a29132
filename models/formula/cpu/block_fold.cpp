#include "models/formula/cpu/block_fold.hpp"

#include "common/number/float_environment.hpp"
#include "kernels/simd.hpp"
#include "models/formula/cpu/powers.hpp"

namespace prodstream::detail::formula {

static_assert(block_size <= PowerSum::most_split && BlockFold::most_states <= block_size);

BlockFold::BlockFold(const Plan& plan)
    : plan_(plan),
      state_values_(plan),
      interpreter_(plan.graph, plan.factor),
      planes_(std::ssize(plan.planes)),
      factors_(group_states * std::ssize(plan.outputs)),
      exponents_(most_states * plan.outputs.size()),
      more_(plan, most_states) {
  int plane = 0;
  for (std::size_t input = 0; input < plan.factor.varying.size(); ++input) {
    if (plan.graph[plan.factor.varying[input]].operation == Operation::predictor) {
      predictors_.emplace(plan.coefficients, plan.parameters);
      predictor_input_ = input;
    } else {
      interpreter_.set_varying(input, planes_[plane++]);
    }
  }
}

std::optional<std::int64_t> BlockFold::fold(const Rows& rows, const double* parameters,
                                            std::int64_t states, const Destinations& out) {
  const FloatEnvironment environment;
  const std::optional<std::int64_t> unconverged = state_values_.compute(parameters, states);
  if (predictors_) predictors_->take_states(parameters, states);
  for (std::size_t output = 0; output < out.size(); ++output) {
    std::fill_n(&exponents_[output * most_states], states, PowerSum());
    if (rows.count == 0) kernels::fold(out[output].op, {factors_[0]}, states, out[output].partials);
  }
  const std::span covariates = std::span(rows.planes).subspan(plan_.planes.size());
  for (std::int64_t first = 0; first < rows.count; first += block_size) {
    const std::int64_t count = std::min<std::int64_t>(block_size, rows.count - first);
    for (int plane = 0; plane < std::ssize(plan_.planes); ++plane)
      planes_.gather(plane, rows.planes[plane] + first, count);
    interpreter_.hold_rows();
    if (predictors_) predictors_->take_rows(covariates, first, count);
    fold_block(count, states, first == 0 ? out : more_.destinations());
    if (first > 0) merge_into(out, more_.destinations(), states);
  }
  for (std::size_t output = 0; output < out.size(); ++output) {
    finish(output, rows.with_prior && plan_.outputs[output].has_prior, states,
           out[output].partials);
  }
  return unconverged;
}

void BlockFold::fold_block(std::int64_t rows, std::int64_t states, const Destinations& out) {
  for (std::int64_t first = 0; first < states; first += group_states) {
    const std::int64_t count = std::min(group_states, states - first);
    for (std::int64_t state = first; state < first + count; ++state) compute_factors(rows, state);
    for (std::int64_t output = 0; output < std::ssize(out); ++output) {
      const auto& [op, partials] = out[output];
      const Source factors{factors_[output * group_states], nullptr, Blocks::stride,
                           static_cast<std::int32_t>(rows)};
      kernels::fold(op, factors, count, skip_states(op, partials, first));
    }
  }
}

/// Leaves the mantissas in the state's place in each group, and adds the exponents up.
void BlockFold::compute_factors(std::int64_t rows, std::int64_t state) {
  const auto place_for = [&](std::int64_t output) {
    return factors_[output * group_states + state % group_states];
  };
  for (std::size_t index = 0; index < plan_.factor.uniform.size(); ++index) {
    interpreter_.set_uniform(index, state_values_[index] + state);
  }
  if (predictors_) interpreter_.set_varying(predictor_input_, predictors_->of_state(state));
  const std::int64_t outputs = std::ssize(plan_.outputs);
  for (std::int64_t output = 0; output < outputs; ++output)
    interpreter_.offer(plan_.outputs[output].mantissa, place_for(output));
  interpreter_.run(rows);
  for (std::int64_t output = 0; output < outputs; ++output) {
    const double* const mantissas = interpreter_.output(plan_.outputs[output].mantissa);
    if (mantissas != place_for(output)) std::copy_n(mantissas, rows, place_for(output));
    if (plan_.outputs[output].base == Base::none) continue;
    add_powers(
        {interpreter_.output(plan_.outputs[output].mantissa + 1), static_cast<std::size_t>(rows)},
        exponents_[output * most_states + state]);
  }
}

/// Takes in the prior, and the exponents.
void BlockFold::finish(std::size_t output, bool with_prior, std::int64_t states, Partials out) {
  const Plan::Output& planned = plan_.outputs[output];
  std::array<Source, 3> sources{out.source()};
  std::size_t count = 1;
  if (with_prior) sources[count++] = {state_values_[plan_.prior_of(output)], nullptr, 1, 1};
  if (planned.base != Base::none) {
    const std::span sums = std::span(exponents_).subspan(output * most_states, states);
    for (std::int64_t state = 0; with_prior && state < states; ++state) {
      sums[state].add(state_values_[plan_.prior_of(output) + 1][state]);
    }
    const Partials scales = more_.destinations()[output].partials;
    write_products(planned.base, sums, scales);
    sources[count++] = scales.source();
  }
  if (count > 1) kernels::merge(planned.op, std::span(sources).first(count), states, out);
}

}  // namespace prodstream::detail::formula
