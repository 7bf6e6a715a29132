# Finding nvcc.

# Machine code for Ampere, Ada and Hopper. For any other card the driver compiles the newest PTX that
# fits: Turing's, or Hopper's for Blackwell and later, which thus keep their tensor cores.
function(prodstream_default_architectures out)
  set(${out} 75-virtual 80-real 90 PARENT_SCOPE)
endfunction()

function(prodstream_nvcc_host_flag out)
  set(host_compiler ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
  set(${out} "" PARENT_SCOPE)
  if(host_compiler)
    list(POP_BACK host_compiler chosen)
    set(${out} -ccbin=${chosen} PARENT_SCOPE)
  endif()
endfunction()

# Sets CMAKE_CUDA_COMPILER to the first nvcc that can compile C++20 with its host compiler.
function(prodstream_find_nvcc)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/nvcc_probe.cu)
  file(WRITE ${probe} [[
#include <cub/version.cuh>
#include <cmath>
#include <span>
int main() { return std::span<int>().size(); }
]])
  prodstream_nvcc_host_flag(host_flag)

  find_program(nvcc_on_path nvcc NO_CACHE)
  set(candidates ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
  list(TRANSFORM candidates APPEND /bin/nvcc)
  list(APPEND candidates ${nvcc_on_path} /usr/local/cuda/bin/nvcc)
  list(REMOVE_DUPLICATES candidates)
  foreach(nvcc ${candidates})
    if(NOT EXISTS ${nvcc})
      continue()
    endif()
    execute_process(COMMAND ${nvcc} -std=c++20 ${host_flag} -c ${probe} -o ${probe}.o
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
    if(status EQUAL 0)
      set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler" FORCE)
      return()
    endif()
    string(SUBSTRING "${errors}" 0 600 errors)
    message(WARNING "${nvcc} is not used. It must know C++20 and accept "
                    "its host compiler; CUDAHOSTCXX can name an older one. It said:\n"
                    "${errors}")
  endforeach()
endfunction()
