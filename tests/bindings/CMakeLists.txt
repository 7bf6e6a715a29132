# add_program(NAME SOURCE [OPTION...]) builds a C, C++ or Fortran program as its users would.
function(add_program name source)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE ${ARGN})
  if(source MATCHES "f90$")
    target_link_libraries(${name} PRIVATE prodstream::fortran)
  else()
    target_link_libraries(${name} PRIVATE prodstream::prodstream m)
endif()
endfunction()

set(strict_c -std=c99 -Wall -Wextra -Wpedantic)
add_program(c-checks programs/checks.c ${strict_c})
add_program(c-worker programs/worker.c ${strict_c})
add_program(c-hosted programs/hosted.c ${strict_c})
add_program(c-world-size programs/world_size.c ${strict_c})

# It comes first on the link line, and the program's table of imports is made read-only.
add_library(mpi-profiler SHARED programs/profiler.c)
target_link_libraries(mpi-profiler PRIVATE MPI::MPI_C)
add_executable(c-world-size-profiled programs/world_size.c)
target_link_libraries(c-world-size-profiled PRIVATE mpi-profiler prodstream::prodstream)
target_link_options(c-world-size-profiled PRIVATE LINKER:-z,relro,-z,now)

if(PRODSTREAM_HAS_FORTRAN)
  set(traps -ffpe-trap=invalid,zero,overflow,underflow,denormal -fcheck=all)
  add_program(fortran-world-size programs/world_size.f90)
  add_program(fortran-hosted programs/hosted.f90 "$<$<Fortran_COMPILER_ID:GNU>:${traps}>")
  add_program(fortran-checks programs/checks.f90 "$<$<Fortran_COMPILER_ID:GNU>:${traps}>")
  add_program(fortran-worker programs/worker.f90 "$<$<Fortran_COMPILER_ID:GNU>:${traps}>")
endif()

add_pytest(bindings)
start_early(bindings)
