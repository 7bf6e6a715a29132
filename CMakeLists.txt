cmake_minimum_required(VERSION 3.22)
project(prodstream VERSION 0.3.0 LANGUAGES C CXX
        DESCRIPTION "Exact products of many doubles across MPI ranks")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(CTest)
include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/dependencies.cmake)
include(cmake/fortran.cmake)
include(cmake/add_model.cmake)

add_subdirectory(common)
add_subdirectory(kernels)
add_subdirectory(merge)
add_subdirectory(worker)
add_subdirectory(aggregator)
add_subdirectory(models)
add_subdirectory(bindings)

include(cmake/install.cmake)
if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(BUILD_TESTING)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
  add_subdirectory(tests)
endif()
