// The layouts of the structs of prodstream.h that the Python package mirrors.

#include "bindings/python/layout.hpp"
#include "prodstream/prodstream.h"

using prodstream::detail::python::layout_of;

extern "C" {

PRODSTREAM_API const char* prodstream_python_layout_result() {
  using S = prodstream_result;
  return layout_of(&S::mantissa, &S::exponent, &S::log_abs);
}

PRODSTREAM_API const char* prodstream_python_layout_result_text() {
  return layout_of(&prodstream_result_text::text);
}

PRODSTREAM_API const char* prodstream_python_layout_output() {
  using S = prodstream_output;
  return layout_of(&S::name, &S::width, &S::op);
}

PRODSTREAM_API const char* prodstream_python_layout_round_options() {
  using S = prodstream_round_options;
  return layout_of(&S::op, &S::outputs, &S::output_count, &S::weights, &S::total_width, &S::random);
}

PRODSTREAM_API const char* prodstream_python_layout_stream_options() {
  using S = prodstream_stream_options;
  return layout_of(&S::name, &S::states, &S::width, &S::op, &S::fold, &S::gather, &S::total_width,
                   &S::key, &S::outputs, &S::output_count, &S::weights, &S::parameters,
                   &S::parameter_count, &S::random);
}

PRODSTREAM_API const char* prodstream_python_layout_summary() {
  using S = prodstream_summary;
  return layout_of(&S::states, &S::best_state, &S::best, &S::total, &S::zeros, &S::infinities,
                   &S::nans, &S::seconds);
}

PRODSTREAM_API const char* prodstream_python_layout_outcome() {
  using S = prodstream_outcome;
  return layout_of(&S::summary, &S::results, &S::result_count, &S::outputs);
}

PRODSTREAM_API const char* prodstream_python_layout_synced() {
  using S = prodstream_synced;
  return layout_of(&S::first_state, &S::results, &S::result_count, &S::outputs);
}

PRODSTREAM_API const char* prodstream_python_layout_job_options() {
  using S = prodstream_job_options;
  return layout_of(&S::output, &S::resume, &S::overwrite, &S::device, &S::memory, &S::arguments,
                   &S::argument_count, &S::quiet);
}

PRODSTREAM_API const char* prodstream_python_layout_aggregator_info() {
  using S = prodstream_aggregator_info;
  return layout_of(&S::rank, &S::host, &S::gpu);
}
}
