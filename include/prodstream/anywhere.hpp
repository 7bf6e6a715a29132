#pragma once

/// Marks a function that is compiled into its callers, on a CPU and on a GPU. A formula may have
/// it, but needs none.
#ifdef __CUDACC__
#define PRODSTREAM_ANYWHERE __host__ __device__ __forceinline__
#else
#define PRODSTREAM_ANYWHERE __attribute__((always_inline)) inline
#endif
