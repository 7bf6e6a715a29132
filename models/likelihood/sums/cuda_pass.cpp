#include <bit>
#include <cstring>
#include <mutex>

#include "models/formula/gpu/layout.hpp"
#include "models/formula/gpu/module.hpp"
#include "models/formula/rows.hpp"
#include "models/likelihood/sums/gpu.hpp"
#include "models/likelihood/sums/gpu_task.hpp"
#include "worker/cuda/device_scope.hpp"

namespace prodstream::detail::likelihood {
namespace {

using formula::divide_up;
using formula::Module;
using gpu::check;

struct DeviceColumns {
  const double* first = nullptr;
  std::int64_t stride = 0;
};

/// What one call at a time works in.
struct Workspace {
  /// Growing stalls the whole GPU, so it should be rare.
  static std::size_t room_for(std::size_t count) {
    return std::bit_ceil(std::max<std::size_t>(count, 4096));
  }

  gpu::CudaStream stream = gpu::make_stream();
  gpu::Pinned<double> staging;
  gpu::DeviceBuffer inputs;
  gpu::DeviceBuffer chunk_sums;
  gpu::Pinned<BinnedSum> totals;
};

/// Make it within a DeviceScope. Each later call has its own.
class CudaPass final : public GpuPass {
 public:
  CudaPass(const std::string& machine_code, const GpuCode& code, int index,
           const DeviceColumns& columns)
      : index_(index),
        block_rows_(code.block_rows),
        state_width_(code.state_width),
        columns_(columns),
        module_(machine_code) {}

  ~CudaPass() override { closing_.enter(index_); }

  void run(const PassRequest& request) override {
    const DeviceScope scope(index_);
    std::unique_ptr<Workspace> space = take_workspace();
    run_in(*space, request);
    const std::scoped_lock guard(lock_);
    idle_.push_back(std::move(space));
  }

 private:
  std::unique_ptr<Workspace> take_workspace() {
    const std::scoped_lock guard(lock_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    std::unique_ptr<Workspace> space = std::move(idle_.back());
    idle_.pop_back();
    return space;
  }

  /// One wave of blocks fills the GPU. Several points get more if their blocks are long, so that
  /// the last wave is short.
  [[nodiscard]] int chunks_for(const PassRequest& request) const {
    const std::int64_t points = std::ssize(request.rows);
    const std::int64_t turns =
        std::max<std::int64_t>(divide_up(request.most_rows(), block_rows_), 1);
    const std::int64_t of_a_wave = wave_blocks_ / points;
    const std::int64_t most = points > 1 ? divide_up(4 * wave_blocks_, points) : of_a_wave;
    const std::int64_t blocks = std::max<std::int64_t>(std::clamp(turns / 16, of_a_wave, most), 1);
    // The fewest that take no more turns each.
    return static_cast<int>(divide_up(turns, divide_up(turns, blocks)));
  }

  void run_in(Workspace& space, const PassRequest& request) const {
    const std::size_t sums = request.sums.size();
    const int chunks = chunks_for(request);
    BinnedSum* const totals = space.totals.reserve(Workspace::room_for(sums));
    GpuTask task{columns_.first, columns_.stride, chunks, totals, totals, std::ssize(request.sums)};
    if (chunks > 1)
      task.chunk_sums = space.chunk_sums.reserve<BinnedSum>(Workspace::room_for(sums * chunks));
    give_points(request, space, task);
    Module::launch(sum_chunks_, std::ssize(request.rows) * chunks, pass_threads, task,
                   space.stream.get());
    if (chunks > 1) {
      Module::launch(merge_chunks_, divide_up(task.total_count, pass_threads / task.mergers()),
                     pass_threads, task, space.stream.get());
    }
    check(cudaStreamSynchronize(space.stream.get()));
    std::copy_n(totals, sums, request.sums.begin());
  }

  void give_points(const PassRequest& request, Workspace& space, GpuTask& task) const {
    const std::size_t points = request.rows.size();
    if (points == 1 && state_width_ <= GpuTask::most_own_values) {
      std::ranges::copy(request.states.first(state_width_), task.own_state);
      task.own_rows = request.rows.front();
      return;
    }
    // In one copy, since each takes microseconds.
    const std::size_t values = points * state_width_;
    const std::size_t size = values + request.rows.size_bytes() / sizeof(double);
    double* const staged = space.staging.reserve(Workspace::room_for(size));
    for (std::size_t point = 0; point < points; ++point) {
      std::ranges::copy(
          request.states.subspan(request.states.size() / points * point, state_width_),
          staged + point * state_width_);
    }
    std::memcpy(staged + values, request.rows.data(), request.rows.size_bytes());
    space.inputs.reserve<double>(Workspace::room_for(size));
    task.states = space.inputs.upload<double>({staged, size}, space.stream.get());
    task.rows = reinterpret_cast<const RowChoice*>(task.states + values);
  }

  ClosingScope closing_;
  int index_;
  int block_rows_;
  std::size_t state_width_;
  const DeviceColumns& columns_;
  Module module_;
  CUfunction sum_chunks_ = module_.kernel("sum_chunks");
  CUfunction merge_chunks_ = module_.kernel("merge_chunks");
  std::int64_t wave_blocks_ = Module::wave_blocks(sum_chunks_, pass_threads, index_);
  std::mutex lock_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

class CudaGpu final : public Gpu {
 public:
  explicit CudaGpu(int index) : index_(index) {}
  ~CudaGpu() override {
    if (columns_.first != nullptr) closing_.enter(index_);
  }

  void load(const Columns& columns) override {
    const DeviceScope scope(index_);
    const std::int64_t stride =
        divide_up(std::ssize(columns.front()) + 1, formula::warp_threads) * formula::warp_threads;
    auto* next = memory_.reserve<double>(stride * columns.size());
    columns_ = {next, stride};
    const gpu::CudaStream stream = gpu::make_stream();
    for (const std::span<const double> column : columns) {
      check(cudaMemcpyAsync(next, column.data(), column.size_bytes(), cudaMemcpyHostToDevice,
                            stream.get()));
      next += stride;
    }
    check(cudaStreamSynchronize(stream.get()));
  }

  std::unique_ptr<GpuPass> compile(const GpuCode& code, const std::stop_token& stop) override {
    std::future<std::string> machine_code =
        formula::start_compiling(code.source, index_, code.compiler_folders, stop);
    const DeviceScope scope(index_);
    return std::make_unique<CudaPass>(machine_code.get(), code, index_, columns_);
  }

 private:
  ClosingScope closing_;
  int index_;
  gpu::DeviceBuffer memory_;
  DeviceColumns columns_;
};

}  // namespace

Gpu* prodstream_likelihood_gpu(int index) { return new CudaGpu(index); }

}  // namespace prodstream::detail::likelihood
