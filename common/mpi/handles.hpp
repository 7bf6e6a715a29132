#pragma once

// Communicators as the integers that Fortran and Python pass. MPI's standard ABI has its own calls.

#include <mpi.h>

namespace prodstream::detail::mpi {

#if defined(MPI_ABI_VERSION) && MPI_ABI_VERSION >= 1
inline MPI_Comm from_handle(int handle) { return MPI_Comm_fromint(handle); }
inline int to_handle(MPI_Comm comm) { return MPI_Comm_toint(comm); }
#else
inline MPI_Comm from_handle(int handle) { return MPI_Comm_f2c(handle); }
inline int to_handle(MPI_Comm comm) { return MPI_Comm_c2f(comm); }
#endif

}  // namespace prodstream::detail::mpi
