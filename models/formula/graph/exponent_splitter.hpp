#pragma once

#include "models/formula/graph/recording.hpp"

namespace prodstream::detail::formula {

/// The fast way counts where its exponent is smaller than this.
constexpr double fast_limit = 0x1p900;

/// mantissa * e^exponent.
struct Exponential {
  Real mantissa = 1;
  Real exponent = 0;
};

/// Splits expressions into that form, in one of two ways.
class ExponentSplitter {
 public:
  enum class Way : std::uint8_t {
    /// It takes reciprocals of a state's values, and takes coefficients and the bases of powers to
    /// be positive. Where that does not hold, the exponent is NaN.
    fast,
    general,
  };

  explicit ExponentSplitter(Way way) : way_(way) {}

  /// Whether splitting would find an exponential.
  bool holds_exponential(Real value);
  Exponential split(Real value);
  /// The same with the state's coefficient in the exponent, if the way allows it.
  Exponential split_for_log(Real value);

 private:
  /// coefficient * mantissa * e^(exponent + offset). Coefficient and offset are a state's.
  struct Form {
    Real coefficient = 1;
    Real mantissa = 1;
    Real exponent = 0;
    Real offset = 0;
    bool positive = true;  ///< Whether the mantissa is known to be.
  };
  /// A node, and whether it is a term of a sum, or part of one.
  using Place = std::pair<NodeId, bool>;

  Form form_of(Real value);
  std::vector<Place> parts_of(Place place);
  Form combine(Place place, const std::vector<Form>& parts);
  [[nodiscard]] Form power_of(Real value) const;
  [[nodiscard]] static Form aligned(const Form& form, bool fast);
  [[nodiscard]] static Form sum_of(const Form& a, const Form& b, bool fast);
  [[nodiscard]] bool is_fast_for(Real value) const;

  Way way_;
  std::vector<bool> holds_;  ///< For each node so far.
  std::map<Place, Form> forms_;
};

}  // namespace prodstream::detail::formula
