#include <algorithm>
#include <array>
#include <future>

#include "common/fail.hpp"
#include "kernels/gpu/segmented_reduce.hpp"
#include "models/formula/gpu.hpp"
#include "models/formula/gpu/chunking.hpp"
#include "models/formula/gpu/merge_chunks.hpp"
#include "models/formula/gpu/module.hpp"
#include "models/formula/gpu/resident_rows.hpp"
#include "models/formula/gpu/task.hpp"
#include "worker/cuda/device_scope.hpp"

namespace prodstream::detail::formula {
namespace {

using gpu::check;
using gpu::Pinned;

/// The room for terms on the slow way, unless one state needs more.
constexpr std::int64_t slow_terms = 1 << 23;

struct Slot {
  gpu::Event folded = gpu::make_event();
  gpu::Event done = gpu::make_event();
  gpu::DeviceBuffer parameters;
  gpu::DeviceBuffer integrals;
  gpu::DeviceBuffer chunk_values;
  gpu::DeviceBuffer partials;
  Pinned<double> host_partials;
  Pinned<std::int64_t> extras;
  Pinned<bool> inexact;
  Pinned<bool> unconverged;
  GpuTask task{};
};

/// Makes the later stream wait for all that the earlier one has been given.
void follow(cudaStream_t earlier, const gpu::Event& event, cudaStream_t later) {
  check(cudaEventRecord(event.get(), earlier));
  check(cudaStreamWaitEvent(later, event.get()));
}

struct Codes {
  std::future<std::string> folds;
  std::future<std::string> integrals;
};

/// Make it within a DeviceScope. Each later call has its own.
class CudaGpu final : public Gpu {
 public:
  CudaGpu(const GpuProgram& program, int index, Codes& codes)
      : program_(program),
        index_(index),
        name_(gpu::device_name(index)),
        most_states_(program.batch_states()),
        wave_threads_(std::int64_t{attribute_of(index, cudaDevAttrMultiProcessorCount)} *
                      resident_blocks * block_threads) {
    const std::int64_t outputs = std::ssize(program.ops);
    std::int64_t words = 0;
    for (const Op op : program.ops) words += extra_words(op);
    for (Slot& slot : slots_) {
      slot.parameters.reserve<double>(most_states_ * program.parameters);
      slot.task.integrals = slot.integrals.reserve<double>(most_states_ * program.integrals);
      slot.chunk_values.reserve<scalar::Accumulator>(outputs * wave_threads_ *
                                                     program.layout.thread_states);
      slot.host_partials.reserve(outputs * most_states_ * partial_width);
      slot.partials.reserve<double>(outputs * most_states_ * partial_width);
      slot.extras.reserve(words * most_states_);
      slot.task.inexact = slot.inexact.reserve(outputs * most_states_);
      slot.task.unconverged = slot.unconverged.reserve(most_states_);
    }
    parameters_.reserve(most_states_ * program.parameters + 1);
    load_merge_kernels();
    const Module& module = module_.emplace(codes.folds.get());
    fold_chunks_ = module.kernel("fold_chunks");
    write_terms_ = module.kernel("write_terms");
    if (program.integrals > 0)
      integrate_states_ =
          integrals_module_.emplace(codes.integrals.get()).kernel("integrate_states");
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    // A sum's slow way may need as much again as one plane takes.
    const bool has_sum = std::ranges::count(program.ops, Op::product) < outputs;
    rows_ = ResidentRows(static_cast<std::int64_t>(free / 5 * (has_sum ? 2 : 4)));
  }

  ~CudaGpu() override { closing_.enter(index_); }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::int64_t batch_states() const override { return most_states_; }
  [[nodiscard]] std::int64_t most_rows(std::size_t planes) const override {
    return rows_.most_rows(planes);
  }

  bool load(const Rows& rows) override {
    const DeviceScope scope(index_);
    const bool held = rows_.holds(rows);
    slabs_ = rows_.get(rows, copying_.get());
    row_count_ = rows.count;
    with_prior_ = rows.with_prior;
    return !held;
  }

  double* parameter_room() override {
    const DeviceScope scope(index_);
    while (!gpu::has_happened(uploaded_)) continue;
    return parameters_.get();
  }

  void start(int index, std::int64_t states) override {
    const DeviceScope scope(index_);
    Slot& slot = slots_.at(index);
    const std::span<const double> parameters(parameters_.get(), states * program_.parameters);
    GpuTask& task = slot.task;
    task.slabs = slabs_;
    task.rows = row_count_;
    task.states = static_cast<int>(states);
    task.with_prior = with_prior_;
    task.parameters = slot.parameters.upload(parameters, copying_.get());
    std::fill_n(task.inexact, states * program_.ops.size(), false);
    cudaStream_t folding_stream = folding_.at(index % folding_.size()).get();
    follow(copying_.get(), uploaded_, folding_stream);
    if (program_.integrals > 0) integrate(task, folding_stream);
    fold_chunks(slot, folding_stream);
    follow(folding_stream, slot.folded, merging_.get());
    merge(slot, merging_.get());
    check(cudaEventRecord(slot.done.get(), merging_.get()));
  }

  bool is_done(int index) override {
    const DeviceScope scope(index_);
    return gpu::has_happened(slots_.at(index).done);
  }

  Batch collect(int index) override {
    const Slot& slot = slots_.at(index);
    const GpuTask& task = slot.task;
    Batch batch{destinations_in(slot, slot.host_partials.get())};
    const std::size_t most = std::max<std::int64_t>(1, slow_terms / (task.rows + 1));
    for (int output = 0; output < std::ssize(program_.ops); ++output) {
      std::vector<int> inexact;
      for (int state = 0; state < task.states; ++state) {
        if (task.inexact[output * task.states + state]) inexact.push_back(state);
      }
      for (std::size_t done = 0; done < inexact.size(); done += most) {
        sum_slowly(task, output,
                   std::span(inexact).subspan(done, std::min(most, inexact.size() - done)),
                   batch.partials[output]);
      }
    }
    const std::span<const bool> flags(task.unconverged, program_.integrals > 0 ? task.states : 0);
    if (const auto first = std::ranges::find(flags, true); first != flags.end()) {
      batch.unconverged = first - flags.begin();
    }
    return batch;
  }

 private:
  /// The outputs lie one after another.
  [[nodiscard]] Destinations destinations_in(const Slot& slot, double* values) const {
    Destinations all;
    Partials next{values, slot.extras.get()};
    for (const Op op : program_.ops) {
      all.push_back({op, next});
      next = skip_states(op, next, slot.task.states);
    }
    return all;
  }

  void integrate(const GpuTask& task, cudaStream_t stream) const {
    std::fill_n(task.unconverged, task.states, false);
    Module::launch(integrate_states_, divide_up(task.states, integrating_threads / warp_threads),
                   integrating_threads, task, stream);
  }

  void fold_chunks(Slot& slot, cudaStream_t stream) const {
    GpuTask& task = slot.task;
    const Chunking chunking(program_, task.states, task.rows, wave_threads_);
    task.chunk_rows = chunking.chunk_rows;
    task.chunks = static_cast<int>(chunking.chunks);
    task.chunk_values = slot.chunk_values.reserve<scalar::Accumulator>(
        program_.ops.size() * task.states * chunking.chunks);
    Module::launch(fold_chunks_, chunking.blocks, block_threads, task, stream);
  }

  /// Brings the states' partials to the host.
  void merge(Slot& slot, cudaStream_t stream) {
    const GpuTask& task = slot.task;
    const std::size_t doubles = program_.ops.size() * task.states * partial_width;
    auto* const values = slot.partials.reserve<double>(doubles);
    const int width = task.chunks * static_cast<int>(sizeof(scalar::Accumulator) / sizeof(double));
    for (int output = 0; const auto& [op, out] : destinations_in(slot, values)) {
      if (op == Op::product) {
        merge_chunks(task, output, out, stream);
      } else {
        const Source rows{reinterpret_cast<double*>(task.chunks_of(output, 0)), nullptr, width,
                          width};
        reducer_.fold(op, rows, task.states, out, nullptr, stream);
      }
      ++output;
    }
    check(cudaMemcpyAsync(slot.host_partials.get(), values, doubles * sizeof(double),
                          cudaMemcpyDeviceToHost, stream));
  }

  /// Writes the states' terms to the GPU's memory, where any sum can be folded exactly.
  void sum_slowly(GpuTask task, int output, std::span<const int> states, const Destination& out) {
    const DeviceScope scope(index_);
    cudaStream_t stream = copying_.get();
    const std::int64_t count = std::ssize(states);
    const std::int64_t width = task.rows + 1;
    task.chunk_rows = std::int64_t{16} * block_threads;
    task.chunks = static_cast<int>(divide_up(width, task.chunk_rows));
    task.output = output;
    task.listed = listed_.upload(states, stream);
    task.terms = terms_.reserve<double>(std::max(count * width, slow_terms));
    Module::launch(write_terms_, count * task.chunks, block_threads, task, stream);
    const Partials sums{slow_partials_.reserve(most_states_ * partial_width),
                        slow_extras_.reserve(most_states_ * extra_words(out.op))};
    slow_reducer_.fold(out.op, {task.terms, nullptr, width, static_cast<std::int32_t>(width)},
                       count, sums, nullptr, stream);
    check(cudaStreamSynchronize(stream));
    for (std::int64_t index = 0; index < count; ++index) {
      copy_partials(out.op, skip_states(out.op, sums.source(), index), 1,
                    skip_states(out.op, out.partials, states[index]));
    }
  }

  ClosingScope closing_;
  GpuProgram program_;
  int index_;
  std::string name_;
  std::int64_t most_states_;
  std::int64_t wave_threads_;
  std::optional<Module> module_;
  std::optional<Module> integrals_module_;
  CUfunction fold_chunks_ = nullptr;
  CUfunction write_terms_ = nullptr;
  CUfunction integrate_states_ = nullptr;

  // More streams than these would share the GPU's queues, and wait for each other.
  gpu::CudaStream copying_ = gpu::make_stream();
  /// Two, so that a batch starts while the last blocks of the one before run.
  std::array<gpu::CudaStream, 2> folding_{gpu::make_stream(), gpu::make_stream()};
  gpu::CudaStream merging_ = gpu::make_stream(gpu::Priority::high);
  gpu::SegmentedReducer reducer_;

  ResidentRows rows_{0};
  Slabs slabs_{};
  std::int64_t row_count_ = 0;
  bool with_prior_ = false;
  Pinned<double> parameters_;  ///< One for all slots, so that it stays in the processor's cache.
  gpu::Event uploaded_ = gpu::make_event();
  std::array<Slot, slots> slots_;

  gpu::SegmentedReducer slow_reducer_;
  gpu::DeviceBuffer listed_;
  gpu::DeviceBuffer terms_;
  Pinned<double> slow_partials_;
  Pinned<std::int64_t> slow_extras_;
};

}  // namespace

Gpu* prodstream_open_gpu(const GpuProgram& program, int index, const std::stop_token& stop) {
  Codes codes{start_compiling(program.source, index, program.compiler_folders, stop),
              start_compiling(program.integrals_source, index, program.compiler_folders, stop)};
  const DeviceScope scope(index);
  return new CudaGpu(program, index, codes);
}

}  // namespace prodstream::detail::formula
