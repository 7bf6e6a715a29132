add_executable(prodstream-bench main.cpp methods.cpp plain_loops.cpp rounds.cpp small_loops.cpp streams.cpp
                                workload.cpp)
target_link_libraries(prodstream-bench PRIVATE prodstream prodstream_highway prodstream_kernels
                                               prodstream_mpi Boost::headers CLI11::CLI11)
prodstream_compile_alone(plain_loops.cpp workload.cpp)
set(fast_math -O3 -ffast-math -ffp-contract=fast -funroll-loops)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND fast_math -mprefer-vector-width=512)
endif()
set_source_files_properties(plain_loops.cpp PROPERTIES COMPILE_OPTIONS "${fast_math}")

if(PRODSTREAM_HAS_CUDA)
  add_library(stock_gpu STATIC stock_gpu.cu)
  target_link_libraries(stock_gpu PUBLIC prodstream_gpu_kernels)
  target_sources(prodstream-bench PRIVATE gpu_methods.cpp)
  target_link_libraries(prodstream-bench PRIVATE prodstream::cuda stock_gpu)

  add_executable(bench-gpu gpu_kernel.cpp)
  target_link_libraries(bench-gpu PRIVATE stock_gpu)
else()
  target_sources(prodstream-bench PRIVATE no_gpu_methods.cpp)
endif()

add_executable(empty-mpi-job empty_job.cpp)
target_link_libraries(empty-mpi-job PRIVATE MPI::MPI_CXX)

add_executable(bench-table bench_table.cpp)
target_link_libraries(bench-table PRIVATE prodstream_table)

add_executable(bench-store bench_store.cpp)
target_link_libraries(bench-store PRIVATE prodstream_store)

add_executable(bench-scheduler bench_scheduler.cpp)
target_link_libraries(bench-scheduler PRIVATE scheduler_simulation)

# The same stream from each language, built as its users would.
add_executable(time-cpp languages/time.cpp)
target_link_libraries(time-cpp PRIVATE prodstream::prodstream)
add_executable(time-c languages/time.c)
target_link_libraries(time-c PRIVATE prodstream::prodstream m)
if(PRODSTREAM_HAS_FORTRAN)
  add_executable(time-fortran languages/time.f90)
  target_link_libraries(time-fortran PRIVATE prodstream::fortran)
endif()
