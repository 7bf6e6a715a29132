#pragma once

#include <prodstream/likelihood.hpp>
#include <random>

/// A normal peak with an exponential tail, whose join moves with the parameters.
struct TailedPeak {
  static constexpr const char* name = "tailed-peak";
  static constexpr std::array parameters{"centre", "width"};

  template <class Real>
  static Real factor(Real x, Real centre, Real width) {
    const Real z = (x - centre) / width;
    return select(z < -1, exp(0.5 + z), exp(-0.5 * z * z)) / width;
  }

  static std::vector<double> sample() {
    std::seed_seq seed{5};
    std::mt19937_64 random(seed);
    std::vector<double> values(20'011);
    for (double& value : values) value = std::normal_distribution(5.0, 2.0)(random);
    return values;
  }

  static prodstream::Likelihood likelihood(std::span<const double> rows,
                                           prodstream::Job* job = nullptr) {
    return {TailedPeak(),
            {.data = {{"x", rows}},
             .start = {{"centre", 0}, {"width", 1}},
             .device = "cpu",
             .job = job}};
  }
};

inline bool have_equal_bits(const prodstream::Fit& a, const prodstream::Fit& b) {
  return a.converged && a.log_likelihood == b.log_likelihood && a.values == b.values &&
         a.covariance == b.covariance;
}
