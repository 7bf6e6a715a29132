// The mixture as a user would first write it: two exponentials, with nothing prepared.

#include <prodstream/formula.hpp>

struct TwoExp {
  static constexpr const char* name = "two-exp";
  static constexpr std::array parameters{"weight", "mu1", "sigma1", "mu2", "sigma2"};

  template <class Real>
  static Real factor(Real x, Real weight, Real mu1, Real sigma1, Real mu2, Real sigma2) {
    constexpr double root_two_pi = 2.5066282746310002;
    const Real z1 = (x - mu1) / sigma1;
    const Real z2 = (x - mu2) / sigma2;
    return weight / (sigma1 * root_two_pi) * exp(-0.5 * z1 * z1) +
           (1 - weight) / (sigma2 * root_two_pi) * exp(-0.5 * z2 * z2);
  }
};

int main(int argc, char** argv) { return prodstream::run_model<TwoExp>(argc, argv); }
