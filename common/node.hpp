#pragma once

// What this process can tell of its node without CUDA.

namespace prodstream::detail {

/// The NVIDIA GPUs that have a device file here. WSL2 has one file for all GPUs of any make, which
/// counts as one, so only CUDA can tell whether a GPU is usable.
int count_gpus();

/// The cores that this process may run on. The hardware threads of one core count once.
int count_cores();

}  // namespace prodstream::detail
