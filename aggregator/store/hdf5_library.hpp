#pragma once

// The aggregator's own HDF5: a private copy of the library that it was linked with. A program that
// hosts the aggregator may have another version, or be inside one that is not thread-safe.

#include <hdf5.h>

#include <mutex>

// With these, flags such as H5F_ACC_RDONLY would call the program's HDF5.
#undef H5CHECK
#undef H5OPEN
#define H5CHECK
#define H5OPEN

/// A function or variable of the copy. A constant such as H5T_C_S1 is the variable H5T_C_S1_g.
#define HDF5(name)                                                              \
  (*[] {                                                                        \
    static void* const address = ::prodstream::detail::hdf5::address_of(#name); \
    return reinterpret_cast<decltype(&(name))>(address);                        \
  }())

namespace prodstream::detail::hdf5 {

/// Loads the copy if need be, and keeps other threads out of it. It prints no errors.
std::unique_lock<std::mutex> lock_library();

void* address_of(const char* name);

}  // namespace prodstream::detail::hdf5
