#pragma once

#include "models/likelihood/sums/gpu.hpp"
#include "models/likelihood/sums/pass.hpp"

namespace prodstream::detail::likelihood {

/// None for a pass that is too large for a GPU's shared memory, or would compile for minutes.
std::optional<GpuCode> write_gpu_code(const Pass& pass);

}  // namespace prodstream::detail::likelihood
