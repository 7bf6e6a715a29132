#include <cstring>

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
    const std::int64_t points = std::ssize(request.rows);
    // Several points get several waves of blocks, so that the last one is short.
    const std::int64_t chunks =
        std::max<std::int64_t>(1, std::min(divide_up(request.most_rows(), block_rows_),
                                           divide_up(wave_blocks_ * (points > 1 ? 4 : 1), points)));
    BinnedSum* const totals = totals_.reserve(request.sums.size());
    GpuTask task{columns_.first, columns_.stride, static_cast<int>(chunks),
                 chunks > 1 ? chunk_sums_.reserve<BinnedSum>(request.sums.size() * chunks) : totals,
                 totals};
    give_points(request, task);
    Module::launch(sum_chunks_, points * chunks, pass_threads, task, stream_.get());
    if (chunks > 1) {
      Module::launch(merge_chunks_, std::ssize(request.sums), formula::warp_threads, task,
                     stream_.get());
    }
    check(cudaStreamSynchronize(stream_.get()));
    std::copy_n(task.totals, request.sums.size(), request.sums.begin());
  }

 private:
  void give_points(const PassRequest& request, GpuTask& task) {
    const std::size_t points = request.rows.size();
    if (points == 1 && state_width_ <= GpuTask::most_own_values) {
      std::ranges::copy(request.states.first(state_width_), task.own_state);
      task.own_rows = request.rows.front();
      return;
    }
    // In one copy, since each takes microseconds.
    const std::size_t values = points * state_width_;
    const std::size_t size = values + request.rows.size_bytes() / sizeof(double);
    double* const staged = staging_.reserve(size);
    for (std::size_t point = 0; point < points; ++point) {
      std::ranges::copy(
          request.states.subspan(request.states.size() / points * point, state_width_),
          staged + point * state_width_);
    }
    std::memcpy(staged + values, request.rows.data(), request.rows.size_bytes());
    task.states = inputs_.upload<double>({staged, size}, stream_.get());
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
  gpu::CudaStream stream_ = gpu::make_stream();
  gpu::Pinned<double> staging_;
  gpu::DeviceBuffer inputs_;
  gpu::DeviceBuffer chunk_sums_;
  gpu::Pinned<BinnedSum> totals_;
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
