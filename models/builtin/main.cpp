// prodstream-worker: runs the built-in model that its first argument names.

#include <cstdio>
#include <string_view>

#include "common/mpi/launcher.hpp"
#include "common/text.hpp"
#include "common/version.hpp"
#include "models/builtin/models.hpp"

int main(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  namespace builtin = prodstream::detail::builtin;
  if (first == "normal-mixture") return builtin::run_normal_mixture(argc - 1, argv + 1);
  if (first == "poisson") return builtin::run_poisson(argc - 1, argv + 1);
  if (first == "synthetic") return builtin::run_synthetic(argc - 1, argv + 1);
  if (first == "--version") {
    std::puts(PRODSTREAM_VERSION);
    return prodstream::detail::mpi::exit_before_handshake(0);
  }
  const bool help = first == "--help" || first == "-h";
  if (!help) {
    std::fprintf(stderr, "prodstream-worker: '%s' is not a model\n",
                 prodstream::detail::printable(first).c_str());
  }
  std::fputs(
      "Usage: mpirun -n N prodstream-worker MODEL [OPTIONS] : -n 1 prodstream-aggregator -o FILE\n"
      "MODEL is normal-mixture, poisson or synthetic; 'prodstream-worker MODEL --help' lists its "
      "options.\n",
      help ? stdout : stderr);
  return prodstream::detail::mpi::exit_before_handshake(help ? 0 : 2);
}
