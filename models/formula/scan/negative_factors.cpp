#include "models/formula/scan/negative_factors.hpp"

#include "common/number/float_environment.hpp"
#include "models/formula/cpu/cpu_fold.hpp"

namespace prodstream::detail::formula {
namespace {

/// Counts the negative factors of one state. A factor has the sign of its mantissa, which does not
/// underflow where the factor would.
class SignCounter {
 public:
  SignCounter(const Plan& plan, std::span<const double> parameters)
      : plan_(plan),
        state_(plan),
        factors_(plan.graph, plan.factor),
        planes_(std::ssize(plan.planes)) {
    state_.compute(parameters.data(), 1);
    for (std::size_t index = 0; index < plan.factor.uniform.size(); ++index)
      factors_.set_uniform(index, state_[index]);
    if (plan.coefficients > 0)
      predictors_.emplace(plan.coefficients, plan.parameters).take_states(parameters.data(), 1);
  }

  [[nodiscard]] bool has_negative_prior() const { return *state_[plan_.prior_of(0)] < 0; }

  /// For one block of rows.
  std::int64_t count(const Rows& rows) {
    if (predictors_)
      predictors_->take_rows(std::span(rows.planes).subspan(plan_.planes.size()), 0, rows.count);
    for (std::size_t input = 0, plane = 0; input < plan_.factor.varying.size(); ++input) {
      if (predictors_ &&
          plan_.graph[plan_.factor.varying[input]].operation == Operation::predictor) {
        factors_.set_varying(input, predictors_->of_state(0));
      } else {
        const auto block = static_cast<std::int64_t>(plane);
        planes_.gather(block, rows.planes[plane++], rows.count);
        factors_.set_varying(input, planes_[block]);
      }
    }
    factors_.hold_rows();
    factors_.run(rows.count);
    const double* const mantissas = factors_.output(plan_.outputs[0].mantissa);
    return std::count_if(mantissas, mantissas + rows.count, [](double each) { return each < 0; });
  }

 private:
  const Plan& plan_;
  StateValues state_;
  Interpreter factors_;
  Blocks planes_;
  std::optional<Predictors> predictors_;
};

}  // namespace

NegativeFactors find_negative_factors(const Plan& plan, std::span<const double> parameters,
                                      ModelData& data, double seconds) {
  const FloatEnvironment environment;
  SignCounter counter(plan, parameters);
  CpuFold core(plan, 1);
  NegativeFactors found{counter.has_negative_prior() ? 1 : 0};
  const auto search = [&](std::int64_t block) {
    const std::int64_t first = block * block_size;
    const Shard rows = data.load(first, std::min<std::int64_t>(block_size, data.rows() - first));
    found.count += counter.count(core.prepare(data_rows_of(rows, false)));
  };
  const std::int64_t blocks = divide_up(data.rows(), block_size);
  if (blocks == 0) return found;
  const double start = now();
  search(0);
  const auto affordable = static_cast<std::int64_t>(seconds / std::max(now() - start, 1e-7));
  const std::int64_t searched =
      std::min(blocks, std::max(affordable, rows_always_searched / block_size));
  for (std::int64_t index = 1; index < searched; ++index)
    search(index * (blocks - 1) / (searched - 1));
  found.saw_all_rows = searched == blocks;
  return found;
}

}  // namespace prodstream::detail::formula
