# What a file that includes lanes.inl compiles with. The targets left out add nothing for doubles,
# or have vectors of no fixed size, which cannot be members of an Accumulator. The fallback is
# SCALAR with every compiler, because EMU128 gives 0 for a division by zero.
add_library(prodstream_highway INTERFACE)
target_link_libraries(prodstream_highway INTERFACE PkgConfig::Highway)
target_compile_definitions(
  prodstream_highway
  INTERFACE "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_SCALAR)" HWY_BROKEN_EMU128=1)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" AND NOT CMAKE_CXX_FLAGS MATCHES "-march|-mcpu")
  # Highway's NEON target needs this, and implicit constructors do not get its function attribute.
  target_compile_options(prodstream_highway
                         INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-march=armv8-a+crypto>)
endif()

add_library(prodstream_kernels STATIC binned_sums.cpp dot.cpp merge.cpp powers.cpp products.cpp
                                      round.cpp simd.cpp sums.cpp survey.cpp weights.cpp)
target_link_libraries(prodstream_kernels PUBLIC prodstream_number PRIVATE prodstream_highway)
set_target_properties(prodstream_kernels PROPERTIES UNITY_BUILD OFF)

if(PRODSTREAM_HAS_CUDA)
  add_library(prodstream_gpu_kernels STATIC gpu/cuda_owners.cpp gpu/segmented_reduce.cu
                                            gpu/shape.cpp gpu/stage.cu gpu/wide_sums.cu)
  # The static runtime opens the driver only when asked to, so programs start where there is none.
  target_link_libraries(prodstream_gpu_kernels PUBLIC prodstream_base CUDA::cudart_static)
endif()

# The compiler's own vectoriser only gets in the way here: it moves row pointers through vectors.
target_compile_options(prodstream_kernels PRIVATE -fno-tree-slp-vectorize)
