#pragma once

#include "models/formula/gpu.hpp"

namespace prodstream::detail::formula {

/// The GPUs that this process could compute on, at most.
std::int64_t usable_gpus();

/// A symbol of libprodstream_cuda, which it loads. Throws an Error if that cannot be done.
void* cuda_library_symbol(const char* name);

/// Loads libprodstream_cuda, and starts a program on a GPU. It throws why it cannot.
std::unique_ptr<Gpu> open_gpu(const GpuProgram& program, int index, const std::stop_token& stop);

}  // namespace prodstream::detail::formula
