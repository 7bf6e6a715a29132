# Every library the product is built on. deploy/install-dependencies names their packages.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.0 REQUIRED COMPONENTS C CXX)
find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)  # For H5Pset_file_locking.
if(HDF5_C_LIBRARIES MATCHES "hdf5[^;/]*(\\.a|-static)(;|$)")
  message(FATAL_ERROR "prodstream needs HDF5 as a shared library, but found ${HDF5_C_LIBRARIES}")
endif()
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(ZLIB 1.2.11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy>=1.0.0)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
# The shared one could be replaced by a program's own, and before 0.8 it gives other checksums.
set_property(TARGET PkgConfig::XxHash APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS XXH_INLINE_ALL)

include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
