# Graphs, their plans and the devices that compute them. None of it knows of MPI or of the driver.
add_library(
  prodstream_formula STATIC
  cpu/block_fold.cpp
  cpu/bytecode.cpp
  cpu/cpu_fold.cpp
  cpu/integrator.cpp
  cpu/interpreter.cpp
  cpu/powers.cpp
  cpu/predictors.cpp
  cpu/state_values.cpp
  cpu/step_finder.cpp
  cpu/steps.cpp
  cpu/thread_team.cpp
  devices.cpp
  gpu/source.cpp
  gpu/statements.cpp
  gpu_fold.cpp
  graph/definition.cpp
  graph/derivatives.cpp
  graph/elementary_functions.cpp
  graph/exponent_splitter.cpp
  graph/exponentials.cpp
  graph/exponents.cpp
  graph/graph.cpp
  graph/log_form.cpp
  graph/plan.cpp
  graph/program.cpp
  graph/recording.cpp
  graph/slopes.cpp
  graph/special_functions.cpp
  graph/stepped_integrand.cpp
  results.cpp
  scan/core_share.cpp
  scan/gpu_choice.cpp)
target_link_libraries(prodstream_formula
                      PUBLIC prodstream_common prodstream_highway prodstream_kernels)
prodstream_compile_alone(cpu/powers.cpp cpu/steps.cpp)

target_sources(prodstream PRIVATE open_gpu.cpp scan/formula_computer.cpp scan/formula_description.cpp
                                  scan/negative_factors.cpp scan/run_formula.cpp)
target_link_libraries(prodstream PRIVATE prodstream_formula)
get_target_property(abi prodstream SOVERSION)
set_property(
  SOURCE open_gpu.cpp TARGET_DIRECTORY prodstream
  PROPERTY COMPILE_DEFINITIONS PRODSTREAM_HAS_CUDA=$<IF:$<BOOL:${PRODSTREAM_HAS_CUDA}>,true,false>
           PRODSTREAM_CUDA_LIBRARY="libprodstream_cuda.so.${abi}")

if(PRODSTREAM_HAS_CUDA)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} gpu/device/* math/*)
  list(APPEND headers common/number/arithmetic.inl common/number/scalar.hpp
       include/prodstream/anywhere.hpp models/formula/gpu/layout.hpp models/formula/gpu/task.hpp
       common/number/binned_sum.hpp common/number/binned_sum.inl models/likelihood/sums/gpu_task.hpp
       models/likelihood/sums/pass.cuh models/likelihood/sums/row_choice.hpp)
  list(JOIN headers , joined)
  list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
  add_custom_command(
    OUTPUT embedded_headers.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DHEADERS=${joined}
            -DOUTPUT=embedded_headers.cpp -P ${script}
    DEPENDS ${headers} ${script}
    VERBATIM)

  # It needs no GPU, so a machine without one can test that a formula compiles.
  add_library(prodstream_formula_compiler STATIC gpu/code_cache.cpp gpu/nvrtc.cpp
                                                 embedded_headers.cpp)
  target_include_directories(prodstream_formula_compiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(prodstream_formula_compiler
                             PRIVATE PRODSTREAM_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(prodstream_formula_compiler PUBLIC prodstream_base
                        PRIVATE PkgConfig::XxHash ${CMAKE_DL_LIBS})

  add_library(prodstream_formula_gpu OBJECT gpu/cuda_gpu.cpp gpu/merge_chunks.cu gpu/module.cpp)
  target_link_libraries(prodstream_formula_gpu PRIVATE prodstream_gpu_kernels)
  target_link_libraries(prodstream_cuda PRIVATE prodstream_formula_gpu prodstream_formula_compiler)
endif()
