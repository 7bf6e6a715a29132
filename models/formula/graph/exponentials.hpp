#pragma once

// Keeps a density's exponentials as exponents, so that it neither underflows nor takes more
// exponentials than it must. A sum of two takes one, and a single one takes none.

#include "models/formula/graph/exponent_splitter.hpp"

namespace prodstream::detail::formula {

/// 1 - share without cancelling, if that is `expit` or `ndtr` of something.
std::optional<Real> mirrored(Real share);

/// The splitter's two ways together: the fast one, and the general one for the rows where that
/// fails.
class Exponentials {
 public:
  Exponential split(Real factor);
  /// A rule for a Rewriter, which makes the logarithms of such densities as safe.
  Real with_safe_log(Real value);
  /// A term of a log_product. Only its absolute error matters, which makes logaddexp cheaper.
  static Real loosened(Real term, int depth = 0);

 private:
  Real safe_log(Real density);
  std::optional<Real> log_of_other_share(Real share, Real as_written);

  ExponentSplitter fast_{ExponentSplitter::Way::fast};
  ExponentSplitter general_{ExponentSplitter::Way::general};
};

}  // namespace prodstream::detail::formula
