#pragma once

#include "models/formula/gpu.hpp"
#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::formula {

/// Writes a plan as CUDA, for calls of about so many states on so many rows. It needs no CUDA.
GpuProgram write_gpu_program(const Plan& plan, std::int64_t states, std::int64_t rows);

}  // namespace prodstream::detail::formula
