add_unit_test(
  transport-parts
  SOURCES encoder_test.cpp frame_test.cpp node_merge_test.cpp plan_test.cpp call_barrier_test.cpp
          window_test.cpp ${PROJECT_SOURCE_DIR}/worker/stream/encoder.cpp
          ${PROJECT_SOURCE_DIR}/worker/rows/row_plan.cpp
  LIBRARIES prodstream_aggregation)

add_executable(leaving-driver leaving_driver.cpp)
target_link_libraries(leaving-driver PRIVATE prodstream Threads::Threads)

add_library(synchronous-sends MODULE synchronous_sends.cpp)
target_link_libraries(synchronous-sends PRIVATE MPI::MPI_CXX)

add_pytest(transport)

# The same again where MPI buffers nothing. LD_PRELOAD does that for any other suite too.
add_pytest(transport-synchronous -k "groups or hosting")
set_property(TEST transport-synchronous APPEND
             PROPERTY ENVIRONMENT_MODIFICATION
                      LD_PRELOAD=path_list_append:$<TARGET_FILE:synchronous-sends>)
start_early(transport transport-synchronous)
