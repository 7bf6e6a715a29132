find_package(GTest REQUIRED)

# add_unit_test(NAME SOURCES file... LIBRARIES target...) makes the GoogleTest program test-NAME.
function(add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE prodstream_base GTest::gtest_main GTest::gmock
                                             ${arg_LIBRARIES})
  target_compile_definitions(test-${name}
                             PRIVATE EXAMPLE_DATA="${PROJECT_SOURCE_DIR}/examples/data")
  # Unoptimised test code builds in a third of the time; the product under test stays optimised.
  target_compile_options(test-${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  add_test(NAME ${name} COMMAND test-${name})
endfunction()

find_program(PRODSTREAM_PYTHON python3 HINTS /usr/bin REQUIRED
             DOC "A Python with pytest, NumPy, h5py, Matplotlib, and mpi4py for the same MPI")

# Python can load a library that was built with ASan only if ASan's runtime comes first, and
# libstdc++ with it. Python and MPI leak by design, so only the unit tests look for leaks.
if(PRODSTREAM_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(sanitizer_variables
      PRODSTREAM_ASAN=1 LD_PRELOAD=${runtime}:libstdc++.so.6
      ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:allocator_may_return_null=1)
endif()

# add_pytest(NAME [ARGUMENT...]) runs the Python tests of the calling folder. They see the built
# programs, the build folder and the launcher through the environment; see support/launch.py.
function(add_pytest name)
  add_test(NAME ${name} COMMAND ${PRODSTREAM_PYTHON} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}
                                ${ARGN})
  set(variables PRODSTREAM_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                PRODSTREAM_BUILD=${PROJECT_BINARY_DIR} PRODSTREAM_MPIEXEC=${MPIEXEC_EXECUTABLE}
                ${sanitizer_variables})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" TIMEOUT 2400)
endfunction()

# The longest suites start first, so that none of them runs alone at the end.
function(start_early)
  set_tests_properties(${ARGN} PROPERTIES COST 1000)
endfunction()

# Each folder here is one suite.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
