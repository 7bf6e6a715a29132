#include "models/formula/gpu/merge_chunks.hpp"

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "kernels/gpu/cuda_owners.hpp"

namespace prodstream::detail::formula {
namespace {

using scalar::Accumulator;

template <int Lanes>
__global__ void merge_products(const GpuTask task, int output, Partials out) {
  const std::int64_t state = (blockIdx.x * block_threads + threadIdx.x) / Lanes;
  if (state >= task.states) return;
  Accumulator value = scalar::Product::start();
#pragma unroll 4
  for (int chunk = static_cast<int>(threadIdx.x % Lanes); chunk < task.chunks; chunk += Lanes) {
    value = MergeProducts()(value, task.chunks_of(output, static_cast<int>(state))[chunk]);
  }
  if constexpr (Lanes == block_threads) {
    using Reduce = cub::BlockReduce<Accumulator, block_threads>;
    __shared__ typename Reduce::TempStorage storage;
    value = Reduce(storage).Reduce(value, MergeProducts());
  } else if constexpr (Lanes > 1) {
    using Reduce = cub::WarpReduce<Accumulator, Lanes>;
    __shared__ typename Reduce::TempStorage storage[block_threads / Lanes];
    value = Reduce(storage[threadIdx.x / Lanes]).Reduce(value, MergeProducts());
  }
  if (threadIdx.x % Lanes != 0) return;
  store_product(value, out.values + state * partial_width, out.extras + state);
}

template <int Lanes>
void launch(const GpuTask& task, int output, Partials out, cudaStream_t stream) {
  const int blocks = (task.states * Lanes + block_threads - 1) / block_threads;
  merge_products<Lanes><<<blocks, block_threads, 0, stream>>>(task, output, out);
}

}  // namespace

void load_merge_kernels() {
  for (const auto kernel :
       {merge_products<1>, merge_products<warp_threads>, merge_products<block_threads>}) {
    cudaFuncAttributes unused;
    gpu::check(cudaFuncGetAttributes(&unused, kernel));
  }
}

void merge_chunks(const GpuTask& task, int output, Partials out, cudaStream_t stream) {
  if (task.chunks < warp_threads) {
    launch<1>(task, output, out, stream);
  } else if (task.chunks < 2 * block_threads) {
    launch<warp_threads>(task, output, out, stream);
  } else {
    launch<block_threads>(task, output, out, stream);
  }
  gpu::check(cudaGetLastError());
}

}  // namespace prodstream::detail::formula
