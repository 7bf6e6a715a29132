#include "bindings/c/options.hpp"

#include "worker/rows/row_plan.hpp"

namespace prodstream::detail::c {
namespace {

/// A count that was left out must not drop the list silently.
template <class T>
std::span<T> list(T* first, std::int64_t count, const char* what) {
  if (first != nullptr && count == 0) refuse(what, "is given, but its count is 0");
  return array(first, count, what);
}

std::vector<std::string> texts(const char* const* first, std::int64_t count, const char* what) {
  std::vector<std::string> all;
  for (const char* text : list(first, count, what)) {
    if (text == nullptr) refuse(what, "holds a null pointer");
    all.emplace_back(text);
  }
  return all;
}

std::string text_or(const char* text, const char* otherwise = "") {
  return text != nullptr ? text : otherwise;
}

}  // namespace

RoundOptions round_options(const prodstream_round_options* given, std::int64_t width) {
  if (given == nullptr) return {};
  RoundOptions options{.op = enumerator(given->op, Op::sum, "op"),
                       .total_width = total_width_of(given->total_width),
                       .random = given->random != 0};
  for (const prodstream_output& output : list(given->outputs, given->output_count, "outputs")) {
    options.outputs.push_back({&required(output.name, "an output's name"), output.width,
                               enumerator(output.op, Op::sum, "an output's op")});
  }
  if (options.op != Op::product && !options.outputs.empty() &&
      options.outputs[0].op != options.op) {
    refuse("op", "differs from the first output's; in C, each output gives its own");
  }
  if (given->weights != nullptr) {
    if (width == 0) width = RowPlan::implied_width(options);
    const std::span weights = array(given->weights, width, "the row of weights");
    options.weights.assign(weights.begin(), weights.end());
  }
  return options;
}

StreamOptions stream_options(const prodstream_stream_options& given) {
  const prodstream_round_options of_rows{given.op, given.outputs, given.output_count, given.weights,
                                         given.total_width};
  RoundOptions rows = round_options(&of_rows, given.width);
  return {.name = text_or(given.name, "scan"),
          .states = given.states,
          .width = given.width,
          .op = rows.op,
          .fold = enumerator(given.fold, Fold::off, "fold"),
          .gather = enumerator(given.gather, Gather::all, "gather"),
          .total_width = rows.total_width,
          .key = text_or(given.key),
          .outputs = std::move(rows.outputs),
          .weights = std::move(rows.weights),
          .parameters = texts(given.parameters, given.parameter_count, "parameters"),
          .random = given.random != 0};
}

JobOptions job_options(const prodstream_job_options* given) {
  if (given == nullptr) return {};
  return {.output = text_or(given->output),
          .resume = given->resume != 0,
          .overwrite = given->overwrite != 0,
          .device = text_or(given->device),
          .memory = text_or(given->memory),
          .arguments = texts(given->arguments, given->argument_count, "arguments"),
          .quiet = given->quiet != 0};
}

}  // namespace prodstream::detail::c
