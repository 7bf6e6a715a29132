# libprodstream: everything a worker needs, with neither CUDA nor HDF5.
add_library(
  prodstream SHARED
  device/push.cpp
  guards/redirect.cpp
  guards/collectives.cpp
  guards/world_queries.cpp
  job/check.cpp
  job/sibling_library.cpp
  job/connect.cpp
  job/ending.cpp
  job/host.cpp
  job/job.cpp
  job/link.cpp
  job/notices.cpp
  job/peers.cpp
  job/process_hooks.cpp
  job/single_caller_guard.cpp
  job/stream_slot.cpp
  rows/row_plan.cpp
  stream/closing.cpp
  stream/ring_writer.cpp
  stream/encoder.cpp
  stream/fetch.cpp
  stream/frame_outlet.cpp
  stream/opening.cpp
  stream/push_stream.cpp
  stream/ring_memory.cpp
  stream/row_copy.cpp
  stream/stream.cpp
  stream/sync_cursor.cpp)
add_library(prodstream::prodstream ALIAS prodstream)
prodstream_compile_alone(stream/row_copy.cpp)
prodstream_export_only_api(prodstream)
target_include_directories(prodstream PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# push is called for every row, and should cost no detours through the dynamic linker's tables.
target_compile_options(prodstream PRIVATE
                       "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition;-fno-plt>")
target_compile_features(prodstream PUBLIC cxx_std_20)
target_link_libraries(
  prodstream
  PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>  # Once installed, prodstream-config.cmake adds MPI.
  PRIVATE prodstream_highway prodstream_merge prodstream_mpi ${CMAKE_DL_LIBS})
# Result's functions are exported, though nothing in the library calls them.
target_sources(prodstream PRIVATE $<TARGET_OBJECTS:prodstream_number>)
set_target_properties(prodstream PROPERTIES VERSION ${PROJECT_VERSION}
                                            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
get_target_property(abi prodstream SOVERSION)
set_source_files_properties(
  job/host.cpp PROPERTIES COMPILE_DEFINITIONS
                          PRODSTREAM_AGGREGATOR_LIBRARY="libprodstream_aggregator.so.${abi}")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(stream/ring_writer.cpp PROPERTIES COMPILE_OPTIONS -mprfchw)
endif()

add_subdirectory(rounds)
if(PRODSTREAM_HAS_CUDA)
  add_subdirectory(cuda)
endif()
