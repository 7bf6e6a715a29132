# Language level, floating-point rules and output folders for every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Most of a file's compile time goes into the same few headers, so files are compiled in batches.
# The debug preset compiles each file alone, which suits editing and finds a missing include.
option(CMAKE_UNITY_BUILD "Compile a target's files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)

# For a file that Highway includes again for each SIMD target, or that a test replaces at link time.
function(prodstream_compile_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Hidden symbols keep a copy of an inline function that was compiled under the user's
# -ffast-math from replacing ours at link time.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# With the headers too, the build folder serves as a prefix for a plain compiler line.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
# Installed programs keep finding the MPI and the libraries of a module system or another prefix.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON CACHE BOOL "Keep outside libraries' folders in the RPATH")

# What the project's own code compiles with. Double-double arithmetic needs every rounding to
# happen where it is written, whatever CMAKE_CXX_FLAGS holds.
add_library(prodstream_internal INTERFACE)
configure_file(common/version.hpp.in generated/common/version.hpp @ONLY)
target_include_directories(
  prodstream_internal INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                                ${PROJECT_BINARY_DIR}/generated)
target_compile_options(
  prodstream_internal
  INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-fast-math;-fno-math-errno;-ffp-contract=off>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")

set(PRODSTREAM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PRODSTREAM_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${PRODSTREAM_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${PRODSTREAM_SANITIZE})
endif()

function(prodstream_export_only_api library)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${library} PRIVATE LINKER:--version-script=${script} LINKER:--as-needed)
  set_property(TARGET ${library} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
