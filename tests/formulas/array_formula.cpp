// usage: array-formula OUTPUT
// Two scans of formulas on the program's own arrays, into one file.

#include <prodstream/formula.hpp>
#include <prodstream/prodstream.hpp>

namespace {

struct Decay {
  static constexpr const char* name = "decay";
  static constexpr std::array columns{"t", "y"};
  static constexpr std::array parameters{"rate"};
  static constexpr std::array outputs{prodstream::FormulaOutput{"density"},
                                      prodstream::FormulaOutput{"squares", prodstream::Op::sum}};

  template <class Real>
  static auto factor(Real t, Real y, Real rate) {
    const auto shape = [&](Real time) { return exp(-rate * time); };
    return std::array{shape(t) / prodstream::integral(shape, 0, 5), square(y - rate)};
  }

  template <class Real>
  static Real prior(Real rate) {
    return exp(-1000 * rate);
  }
};

/// It prepares its values by hand.
struct Prepared {
  static constexpr const char* name = "prepared";
  static constexpr std::array parameters{"a", "b"};

  template <class Real>
  PRODSTREAM_ANYWHERE static std::array<Real, 1> prepare_row(Real t) {
    return {t * t};
  }
  template <class Real>
  PRODSTREAM_ANYWHERE static std::array<Real, 1> prepare_state(Real a, Real b) {
    return {a - b};
  }
  template <class Real>
  PRODSTREAM_ANYWHERE static prodstream::Scaled<Real> factor(Real t, Real squared, Real gap) {
    return exp2_sum(t * gap, -squared);
  }
};

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::vector<double> t{0.5, 1, 4};
  const std::vector<double> y{3, 2, 1};
  const std::vector<double> rates{1, 2};
  prodstream::run_model<Decay>(
      {.data = {{"y", y}, {"t", t}}, .states = {{"rate", rates}}, .name = "decay"},
      {.output = argv[1]});
  prodstream::run_model(MPI_COMM_WORLD, Prepared(),
                        {.data = {{"t", t}}, .grid = {{"b", 1}, {"a", 3}}, .name = "prepared"},
                        {.output = argv[1]});
}
