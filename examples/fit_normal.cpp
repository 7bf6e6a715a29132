// Fits a normal distribution to the numbers on its standard input.
//   tail -n +2 data/faithful.csv | cut -d, -f2 | fit_normal

#include <iostream>
#include <iterator>
#include <prodstream/likelihood.hpp>

struct Normal {
  static constexpr const char* name = "normal";
  static constexpr std::array parameters{"mean", "width"};

  template <class Real>
  static Real factor(Real x, Real mean, Real width) {
    return exp(-0.5 * square((x - mean) / width)) / width;
  }
};

int main() {
  const std::vector<double> x(std::istream_iterator<double>(std::cin), {});
  const prodstream::Likelihood like(Normal(),
                                    {.data = {{"x", x}}, .start = {{"mean", 0}, {"width", 1}}});
  std::cout << like.fit() << '\n';
}
