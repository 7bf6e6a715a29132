// A worker of another release, as far as the handshake can tell.

#include "common/clock.hpp"
#include "common/mpi/roster.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const prodstream::detail::Roster roster(MPI_COMM_WORLD, {.release = "99.0.0"});
  prodstream::detail::sleep_for(3600);
}
