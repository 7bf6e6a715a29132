#include "worker/cuda/device_encoder.hpp"

#include <algorithm>

#include "common/clock.hpp"
#include "worker/cuda/pack.hpp"

namespace prodstream::detail {
namespace {

using gpu::check;

constexpr std::int64_t word_bytes = sizeof(double);
constexpr std::int64_t run_bytes = 4 << 20;
constexpr std::int64_t most_run_states = 1 << 15;
constexpr std::int64_t most_packed_factors = 4 << 20;

void copy_words(void* to, const void* from, std::int64_t words, cudaStream_t stream) {
  if (words > 0) check(cudaMemcpyAsync(to, from, words * word_bytes, cudaMemcpyDefault, stream));
}

/// The fold takes doubles with any row stride. A copy takes no rows that overlap or run backwards.
bool needs_packing(const DeviceRows& rows, const RowShape& shape) {
  return rows.element_bytes != word_bytes || rows.column_stride != 1 ||
         (!shape.folded && rows.row_stride != rows.width);
}

std::int64_t run_states(const DeviceRows& rows, const RowShape& shape) {
  std::int64_t states = run_bytes / shape.state_extent().bytes();
  if (needs_packing(rows, shape)) states = std::min(states, most_packed_factors / rows.width);
  return std::clamp<std::int64_t>(states, 1, most_run_states);
}

void copy_part(const Source& rows, std::int64_t states, double* to, cudaStream_t stream) {
  if (rows.width == rows.stride || states == 1) {
    copy_words(to, rows.values, states * rows.width, stream);
  } else if (rows.width > 0) {
    check(cudaMemcpy2DAsync(to, rows.width * word_bytes, rows.values, rows.stride * word_bytes,
                            rows.width * word_bytes, states, cudaMemcpyDefault, stream));
  }
}

}  // namespace

DeviceEncoder::DeviceEncoder(int device) : device_(device) {
  gpu::count_devices();  // It says why if there are none.
  const DeviceScope current(device_);
  stream_ = gpu::make_stream();
  for (Run& run : runs_) run.done = gpu::make_event();
}

DeviceEncoder::~DeviceEncoder() {
  try {
    entered_.emplace(device_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): CUDA has ended, and freed everything.
  }
}

cudaStream_t DeviceEncoder::enter() {
  entered_.emplace(device_);
  return stream_.get();
}

void DeviceEncoder::leave() noexcept { entered_.reset(); }

void DeviceEncoder::fetch(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) {
  const DeviceScope current(device_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
  check(cudaStreamSynchronize(stream));
}

void DeviceEncoder::encode(const DeviceRows& rows, const Encoding& encoding,
                           const Deliver& deliver) {
  const DeviceScope current(device_);
  try {
    upload_weights(encoding.weights, rows.stream);
    encode_runs(rows, encoding, deliver);
  } catch (...) {
    cudaStreamSynchronize(rows.stream);  // The caller may free the rows as it unwinds.
    throw;
  }
}

void DeviceEncoder::upload_weights(std::span<const double> weights, cudaStream_t stream) {
  if (weights.empty() || std::ranges::equal(weights, weights_)) return;
  weights_.clear();
  device_weights_.upload(weights, stream);
  weights_.assign(weights.begin(), weights.end());
}

void DeviceEncoder::encode_runs(const DeviceRows& rows, const Encoding& encoding,
                                const Deliver& deliver) {
  const std::int64_t end = encoding.first_state + rows.states;
  const std::int64_t most = run_states(rows, encoding.shape);
  const auto start = [&](std::int64_t first, Run& run) {
    if (first == end) return;
    run.prepare(encoding.shape, {first, std::min(end, first + most)});
    queue(rows, encoding, run);
  };
  start(encoding.first_state, runs_[0]);
  for (std::int64_t next = encoding.first_state, turn = 0; next < end; turn = 1 - turn) {
    const Run& run = runs_[turn];
    next = run.range.end;
    start(next, runs_[1 - turn]);
    // Polled, since waking a sleeping thread takes longer than most runs do.
    poll_until([&] { return gpu::has_happened(run.done); });
    deliver(run.range, run.ring);
  }
}

void DeviceEncoder::Run::prepare(const RowShape& shape, Range states) {
  const Extent extent = shape.extent(states.states());
  if (extent.bytes() > bytes) {
    const std::int64_t wanted = std::max(extent.bytes(), 2 * std::min(bytes, run_bytes / 2));
    memory = gpu::allocate_pinned(wanted);
    bytes = wanted;
  }
  auto* start = static_cast<std::byte*>(memory.get());
  range = states;
  ring = Ring(shape, range.first, range.states(), start, start + extent.dense);
}

/// The run's rows, which start at row `first`, as the kernels read them.
Source DeviceEncoder::readable_rows(const DeviceRows& rows, std::int64_t first, const Run& run) {
  if (!needs_packing(rows, run.ring.shape())) {
    return {static_cast<const double*>(rows.factors) + first * rows.row_stride, nullptr,
            rows.row_stride};
  }
  auto* packed = packed_.reserve<double>(run.range.states() * rows.width);
  gpu::pack_rows(rows, {first, first + run.range.states()}, packed);
  return {packed, nullptr, rows.width};
}

void DeviceEncoder::queue(const DeviceRows& rows, const Encoding& encoding, const Run& run) {
  const RowShape& shape = encoding.shape;
  const std::int64_t states = run.range.states();
  const std::int64_t done = run.range.first - encoding.first_state;
  Source source = readable_rows(rows, done, run);
  if (shape.has_powers()) {
    std::int64_t* powers = run.ring.at(0, run.range.first).extras;
    std::fill_n(powers, states, 0);
    if (encoding.powers != nullptr) std::copy_n(encoding.powers + done, states, powers);
  } else if (encoding.powers != nullptr && shape.parts.front().op == Op::product) {
    source.extras = powers_.upload(std::span(encoding.powers + done, states), rows.stream);
  }
  const double* weights =
      encoding.weights.empty() ? nullptr : device_weights_.reserve<double>(weights_.size());

  for (std::size_t output = 0; output < shape.parts.size(); ++output) {
    const Part& part = shape.parts[output];
    const Partials out = run.ring.at(output, run.range.first);
    source.width = static_cast<std::int32_t>(part.width);
    if (shape.folded) {
      // The rare extras go straight to the host, and the partials in one copy.
      auto* partials = partials_.reserve<double>(most_run_states * partial_width);
      reducer_.fold(part.op, source, states, {partials, out.extras}, weights, rows.stream);
      copy_words(out.values, partials, states * partial_width, rows.stream);
    } else {
      copy_part(source, states, out.values, rows.stream);
    }
    source.values += part.width;
    source.extras = nullptr;
    if (weights != nullptr) weights += part.width;
  }
  check(cudaEventRecord(run.done.get(), rows.stream));
}

extern "C" PRODSTREAM_API DeviceReader* prodstream_make_device_reader(int device) {
  return new DeviceEncoder(device);
}

}  // namespace prodstream::detail
