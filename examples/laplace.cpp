// A model as a formula, for every CPU and GPU. In CMake: prodstream_add_model(laplace laplace.cpp)
//   mpirun -n 4 laplace --data data/faithful.csv --column waiting --grid centre=60:90:301
//       --grid scale=5:20:151 -o laplace.h5

#include <prodstream/formula.hpp>

struct Laplace {
  static constexpr const char* name = "laplace";
  static constexpr std::array parameters{"centre", "scale"};
  static constexpr auto op = prodstream::Op::log_product;

  template <class Real>
  static Real factor(Real x, Real centre, Real scale) {
    return -log(2 * scale) - abs(x - centre) / scale;
  }
};

int main(int argc, char** argv) { return prodstream::run_model<Laplace>(argc, argv); }
