#include "tests/formulas/formulas.hpp"

#include <stdexcept>

#include "models/builtin/normal_mixture.hpp"
#include "models/builtin/poisson.hpp"

using namespace prodstream::detail::formula;
using prodstream::Op;
using prodstream::Scaled;

namespace {

/// Its terms would change if a multiplication and an addition were fused.
template <Op Operation>
struct Line {
  static constexpr const char* name = Operation == Op::sum ? "sum" : "product";
  static constexpr Op op = Operation;
  static constexpr std::array parameters{"slope"};
  static constexpr std::array columns{"x", "y"};

  template <class Real>
  static Real factor(Real x, Real y, Real slope) {
    return x * slope + y;
  }

  template <class Real>
  static Real prior(Real slope) {
    return slope * 3;
  }
};

struct Powers {
  static constexpr const char* name = "powers";
  static constexpr std::array parameters{"scale"};
  static constexpr std::array columns{"mantissa", "power"};

  template <class Real>
  static auto factor(Real mantissa, Real power, Real scale) {
    return Scaled{mantissa, power * scale};
  }
};

/// A regression with a parameter of its own.
struct Residuals {
  static constexpr const char* name = "residuals";
  static constexpr Op op = Op::sum;
  static constexpr bool regression = true;
  static constexpr std::array parameters{"weight"};

  template <class Real>
  static Real factor(Real y, Real predictor, Real weight) {
    return weight * pow(y - predictor, 2);
  }
};

/// A regression whose factors are powers of two.
struct Doublings {
  static constexpr const char* name = "doublings";
  static constexpr bool regression = true;

  template <class Real>
  static auto factor(Real y, Real predictor) {
    return Scaled{y, predictor};
  }
};

struct SeveralOutputs : Line<Op::sum> {
  static constexpr const char* name = "outputs";
  static constexpr std::array<prodstream::FormulaOutput, 3> outputs{
      {{"line"}, {"y", Op::product}, {"x"}}};

  template <class Real>
  static auto factor(Real x, Real y, Real slope) {
    return std::array{x * slope + y, y, x};
  }
};

template <class... Formulas>
auto definitions() {
  return std::array{Members<Formulas>::definition()...};
}

}  // namespace

Plan plan_for(const std::vector<Op>& ops, int columns, int parameters,
              const std::function<std::vector<Real>(Reals, Reals)>& factors) {
  return make_plan(formula_for(ops, columns, parameters, factors));
}

Plan plan_for(Op op, int columns, int parameters, const std::function<Real(Reals, Reals)>& factor) {
  return plan_for(std::vector{op}, columns, parameters,
                  [&](Reals x, Reals p) { return std::vector{factor(x, p)}; });
}

Formula formula_for(const std::vector<Op>& ops, int columns, int parameters,
                    const std::function<std::vector<Real>(Reals, Reals)>& factors) {
  Formula formula{.parameters = parameters};
  const Recording recording(formula.graph, most_recorded_nodes);
  std::vector<Real> leaves;
  leaves.reserve(columns + parameters);
  for (int index = 0; index < columns; ++index) leaves.push_back(leaf(Operation::column, index));
  for (int index = 0; index < parameters; ++index)
    leaves.push_back(leaf(Operation::parameter, index));
  for (const Real factor : factors(Reals(leaves).first(columns), Reals(leaves).last(parameters))) {
    formula.outputs.push_back({ops.at(formula.outputs.size()), id_of(factor)});
  }
  return formula;
}

Plan plan_of(std::string_view name, std::size_t regression_columns) {
  using namespace prodstream::detail::builtin;
  for (const Definition& each : definitions<Line<Op::sum>, Line<Op::product>, Powers, Residuals,
                                            Doublings, SeveralOutputs, NormalMixture, Poisson>()) {
    if (each.name != name) continue;
    return make_plan(
        record_formula(each, static_cast<int>(std::max(regression_columns, each.columns.size()))));
  }
  throw std::invalid_argument("no such formula");
}
