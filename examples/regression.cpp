// A linear regression with normal errors, and a prior of 1 / sigma.
//   regression --data data/faithful.csv --column waiting --grid intercept=30:37:71
//       --grid eruptions=10:11.5:76 --grid sigma=5:7:21 -o regression.h5

#include <numbers>
#include <prodstream/formula.hpp>

struct Regression {
  static constexpr const char* name = "regression";
  static constexpr bool regression = true;
  static constexpr std::array parameters{"sigma"};

  template <class Real>
  static Real factor(Real y, Real predictor, Real sigma) {
    const Real z = (y - predictor) / sigma;
    return exp(-0.5 * z * z) / sqrt(2 * std::numbers::pi * sigma * sigma);
  }

  template <class Real>
  static Real prior(Real sigma) {
    return select(sigma > 0, 1 / sigma, 0);
  }
};

int main(int argc, char** argv) { return prodstream::run_model<Regression>(argc, argv); }
