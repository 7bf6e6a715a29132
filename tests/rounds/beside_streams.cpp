// usage: rounds-beside-streams OUTPUT
// Takes rounds while a stream is open, until it is killed.

#include <prodstream/prodstream.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  prodstream::Job job(MPI_COMM_WORLD, {.output = argv[1], .device = "cpu"});
  const std::vector<double> row{2};
  prodstream::Stream stream = job.open({.states = 1000, .width = 1});
  for (int state = 0; state < 5; ++state) stream.push(state, row);
  while (true) std::ignore = job.allreduce(row, 1);
}
