#pragma once

#include "models/formula/gpu.hpp"
#include "models/formula/graph/plan.hpp"

namespace prodstream::detail::formula {

/// Writes a plan as CUDA, for calls of about so many states on rows like these. The code is right
/// for any others too. Writing it needs no CUDA.
GpuProgram write_gpu_program(const Plan& plan, std::int64_t states, const Rows& rows);

}  // namespace prodstream::detail::formula
