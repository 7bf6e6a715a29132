# The C interface is part of libprodstream. Fortran and Python both call it; the Python package
# does so through ctypes, and so needs no compiling for a Python version.
target_sources(prodstream PRIVATE c/boundary.cpp c/job.cpp c/options.cpp c/result.cpp c/rounds.cpp
                                  c/stream.cpp)
target_sources(prodstream PRIVATE python/function_model.cpp python/layouts.cpp python/process.cpp
                                  python/result_arrays.cpp python/rounds.cpp python/serve.cpp)
target_sources(prodstream PRIVATE python/formula.cpp python/given_names.cpp python/journal_reader.cpp
                                  python/likelihood.cpp)
target_link_libraries(prodstream PRIVATE prodstream_journal)

target_sources(prodstream PRIVATE python/device.cpp)
get_target_property(abi prodstream SOVERSION)
set_property(
  SOURCE python/device.cpp TARGET_DIRECTORY prodstream
  PROPERTY COMPILE_DEFINITIONS PRODSTREAM_HAS_CUDA=$<IF:$<BOOL:${PRODSTREAM_HAS_CUDA}>,true,false>
           PRODSTREAM_CUDA_LIBRARY="libprodstream_cuda.so.${abi}")

set(pc_dir ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix /prefix/${pc_dir} /prefix)
configure_file(c/prodstream.pc.in prodstream.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/prodstream.pc DESTINATION ${pc_dir} COMPONENT worker)

if(PRODSTREAM_HAS_FORTRAN)
  add_subdirectory(fortran)
endif()
