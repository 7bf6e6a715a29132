#include "models/formula/cpu/predictors.hpp"

#include "common/number/scalar.hpp"

namespace prodstream::detail::formula {

Predictors::Predictors(int terms, int parameters)
    : terms_(terms),
      parameter_count_(parameters),
      covariates_(terms),
      starts_(2),
      predictors_(group_states) {
  steps_.fill(1, covariates_[0], block_size);
}

void Predictors::take_states(const double* parameters, std::int64_t states) {
  parameters_ = parameters;
  states_ = states;
  const auto agreeing = [&](std::int64_t state, std::int64_t other, std::int64_t most) {
    const double* own = parameters + state * parameter_count_;
    const auto same = [](double a, double b) { return scalar::as_bits(a) == scalar::as_bits(b); };
    return std::mismatch(own, own + most, parameters + other * parameter_count_, same).first - own;
  };
  sharings_.clear();
  for (std::int64_t first = 0; first < states; first += group_states) {
    std::int64_t terms = terms_;
    for (std::int64_t state = first + 1; state < std::min(first + group_states, states); ++state) {
      terms = agreeing(state, first, terms);
    }
    const bool as_before = first > 0 && sharings_.back().terms == terms &&
                           agreeing(first, first - group_states, terms) == terms;
    sharings_.push_back({terms, as_before});
  }
}

void Predictors::take_rows(std::span<const double* const> covariates, std::int64_t first,
                           std::int64_t count) {
  for (int term = 1; term < terms_; ++term)
    covariates_.gather(term, covariates[term - 1] + first, count);
  rows_ = padded(count);
}

const double* Predictors::of_state(std::int64_t state) {
  const auto [shared, as_before] = sharings_[state / group_states];
  const std::int64_t place = state % group_states;
  const double* own = parameters_ + state * parameter_count_;
  if (place == 0 && !as_before) {
    steps_.predict({starts_[0], covariates_[0], own, 0, shared, Blocks::stride, starts_[1]}, 1,
                   rows_);
  }
  const PredictorTask task{starts_[1],      covariates_[shared], own + shared,  parameter_count_,
                           terms_ - shared, Blocks::stride,      predictors_[0]};
  // A few covariates stay in the first cache, and so does one state's block. More share their
  // loads.
  constexpr int few_terms = 4;
  if (task.terms <= few_terms) {
    steps_.predict(task, 1, rows_);
    return predictors_[0];
  }
  if (place == 0)
    steps_.predict(task, static_cast<int>(std::min<std::int64_t>(group_states, states_ - state)),
                   rows_);
  return predictors_[place];
}

}  // namespace prodstream::detail::formula
