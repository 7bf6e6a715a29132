#pragma once

#include "prodstream/formula.hpp"

namespace prodstream::detail::builtin {

/// A count's term is count * eta - e^eta - log(count!). For a large count these three nearly
/// cancel, so its term is written as the peak less count * (e^d - 1 - d), with d = eta -
/// log(count).
struct Poisson {
  static constexpr const char* name = "poisson";
  static constexpr Op op = Op::log_product;
  static constexpr bool regression = true;
  static constexpr double large_count = 128;

  static const char* objection(double value) {
    const bool count = value >= 0 && value <= 0x1p53 && value == __builtin_floor(value);
    return count ? nullptr : "is not a count: a whole number from 0 up";
  }

  /// constant + x * (first + x * (second + ...)).
  template <class Real>
  static Real series(Real x, std::initializer_list<double> coefficients) {
    Real sum = *std::rbegin(coefficients);
    for (auto lower = std::rbegin(coefficients) + 1; lower != std::rend(coefficients); ++lower)
      sum = fma(sum, x, *lower);
    return sum;
  }

  template <class Real>
  static Real factor(Real count, Real eta) {
    constexpr int least_for_series = 20;  // Smaller counts' factorials are doubles.
    Real factorial = 1;
    for (int k = 2; k < least_for_series; ++k) factorial *= select(count >= k, k, 1);

    // Stirling's series for the peak, which is count * log(count) - count - log(count!).
    constexpr double log_root_two_pi = 0.91893853320467274178;
    const Real log_head = log(count);
    const Real log_tail = record(symbolic::Operation::log_tail, {count, log_head});
    const Real inverse = 1 / count;
    const Real peak = -0.5 * log_head - log_root_two_pi -
                      inverse * series(inverse * inverse,
                                       {1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188});
    const Real less_factorial = select(count < least_for_series, -log(factorial),
                                       fma(count, 1 - log_head, fma(-count, log_tail, peak)));
    // One value a row serves both cases.
    const auto large = count >= large_count;
    const Real constant = select(large, peak, less_factorial);

    const Real mean = exp(eta);
    const Real d = eta - log_head - log_tail;
    const Real excess =
        series(d, {1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720, 1.0 / 5040, 1.0 / 40320,
                   1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800,
                   1.0 / 87178291200, 1.0 / 1307674368000});
    const Real drop = select(abs(d) < 0.5, count * (d * d * excess), fma(count, -d, mean - count));
    return select(large, constant - drop, fma(count, eta, constant) - mean);
  }
};

}  // namespace prodstream::detail::builtin
