// Fits rows that are spread over the workers. Prints whether each fit has the bits of one process.

#include <iostream>
#include <prodstream/prodstream.hpp>

#include "tests/fitting/tailed_peak.hpp"

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    prodstream::Job job(MPI_COMM_WORLD);
    int worker = 0;
    int workers = 0;
    MPI_Comm_rank(job.workers(), &worker);
    MPI_Comm_size(job.workers(), &workers);

    const std::vector<double> all = TailedPeak::sample();
    const std::size_t first = all.size() * worker / workers;
    const std::size_t end = all.size() * (worker + 1) / workers;
    const prodstream::Fit wanted = TailedPeak::likelihood(all).fit();
    const prodstream::Likelihood spread =
        TailedPeak::likelihood(std::span(all).subspan(first, end - first), &job);
    if (have_equal_bits(spread.fit(), wanted)) std::cout << "equal together\n";
    if (const prodstream::LikelihoodServer server = job.serve(spread)) {
      if (have_equal_bits(spread.fit(), wanted)) std::cout << "equal served\n";
    }
    job.finish();
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
