#pragma once

#include <cuda_runtime_api.h>

#include "common/number/partials.hpp"
#include "models/formula/gpu/task.hpp"

namespace prodstream::detail::formula {

/// Queues the merge of each state's products of one output.
void merge_chunks(const GpuTask& task, int output, Partials out, cudaStream_t stream);
/// CUDA would otherwise load each at its first use, and wait for the GPU to fall idle.
void load_merge_kernels();

}  // namespace prodstream::detail::formula
