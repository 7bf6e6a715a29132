# Eigen's SIMD kernels add in an order that depends on the processor, and a fit's bits must not.
add_library(prodstream_linear_algebra STATIC fit/linear_algebra.cpp)
target_compile_definitions(prodstream_linear_algebra PRIVATE EIGEN_DONT_VECTORIZE)
target_link_libraries(prodstream_linear_algebra PRIVATE prodstream_base Eigen3::Eigen)

add_library(prodstream_passes STATIC sums/gpu_code.cpp sums/pass.cpp)
target_link_libraries(prodstream_passes PUBLIC prodstream_formula)

target_sources(
  prodstream
  PRIVATE fit/trust_region.cpp
          fit/falls.cpp
          fit/fit.cpp
          fit/interval.cpp
          fit/kinks.cpp
          fit/profile_path.cpp
          fit/table.cpp
          fit/convergence.cpp
          likelihood.cpp
          objective.cpp
          serving.cpp
          shares.cpp
          sums/cores.cpp
          sums/cpu_pass.cpp
          sums/devices.cpp
          sums/device_options.cpp
          sums/row_adder.cpp
          sums/row_sorter.cpp
          term.cpp)
target_link_libraries(prodstream PRIVATE prodstream_linear_algebra prodstream_passes)
if(PRODSTREAM_HAS_CUDA)
  target_sources(prodstream_cuda PRIVATE sums/cuda_pass.cpp)
endif()
