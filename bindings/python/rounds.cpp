// Rounds for the Python package, which are no part of the C interface. Each argument costs ctypes
// as much as some hundred factors, so what stays the same from call to call is made once.

#include "worker/rounds/rounds.hpp"
#include "bindings/c/options.hpp"

using namespace prodstream;
using namespace prodstream::detail;
using namespace prodstream::detail::c;

namespace prodstream::detail::python {

/// A round but for its numbers.
struct Round {
  Rounds& rounds;
  std::int64_t states;
  std::int64_t width;
  RoundOptions options;
};

}  // namespace prodstream::detail::python

using python::Round;

extern "C" {

PRODSTREAM_API prodstream_status
prodstream_python_round_make(prodstream_job* job, std::int64_t states, std::int64_t width,
                             const prodstream_round_options* options, Round** round) {
  return guarded([&] {
    *round = new Round{Rounds::of(job->job), states, width, round_options(options, width)};
  });
}

PRODSTREAM_API void prodstream_python_round_free(Round* round) { delete round; }

PRODSTREAM_API prodstream_status prodstream_python_allreduce(const Round* round, const double* rows,
                                                             const std::int64_t* powers,
                                                             Result* results) {
  return guarded([&] {
    round->rounds.allreduce(rounds::Kind::allreduce, rows_of(rows, round->states, round->width),
                            round->states, round->options, optional_array(powers, round->states),
                            results);
  });
}

PRODSTREAM_API prodstream_status prodstream_python_allreduce_device_rows(const Round* round,
                                                                         const DeviceRows* rows,
                                                                         const std::int64_t* powers,
                                                                         Result* results) {
  return guarded([&] {
    round->rounds.allreduce(rounds::Kind::allreduce, *rows, round->options,
                            optional_array(powers, round->states), results);
  });
}
}
