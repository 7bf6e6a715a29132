# The examples also build on their own, against an installed prodstream:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.22)
project(prodstream_examples LANGUAGES C CXX)
if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
  endif()
  find_package(prodstream REQUIRED)
endif()

foreach(name scan_with_reduce scan_with_prodstream partitions_with_allreduce
             partitions_with_prodstream own_model inner_product ensemble_mcmc fit_normal)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE prodstream::prodstream)
endforeach()

prodstream_add_model(laplace laplace.cpp)
prodstream_add_model(regression regression.cpp)

foreach(name scan simulation)
  add_executable(${name}_c ${name}.c)
  target_link_libraries(${name}_c PRIVATE prodstream::prodstream m)
  if(TARGET prodstream::fortran AND TARGET MPI::MPI_Fortran)
    add_executable(${name}_fortran ${name}.f90)
    target_link_libraries(${name}_fortran PRIVATE prodstream::fortran)
  endif()
endforeach()
