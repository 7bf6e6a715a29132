add_executable(fault-driver fault_driver.cpp)
target_link_libraries(fault-driver PRIVATE prodstream prodstream_internal CLI11::CLI11)
target_compile_options(fault-driver PRIVATE -O1)

add_library(kill-mid-merge MODULE kill_mid_merge.cpp)
target_link_libraries(kill-mid-merge PRIVATE prodstream_merge MPI::MPI_CXX ${CMAKE_DL_LIBS})

add_executable(other-version other_version.cpp)
target_link_libraries(other-version PRIVATE prodstream_mpi)

add_executable(failing-aggregator failing_gpu.cpp ${PROJECT_SOURCE_DIR}/aggregator/main.cpp
                                  ${PROJECT_SOURCE_DIR}/aggregator/launched.cpp)
target_link_libraries(failing-aggregator PRIVATE prodstream_aggregation)

add_pytest(faults -k "not test_waiting")
# These mostly wait for the product's timers, so they run beside the others.
add_pytest(waiting -k test_waiting)

add_test(NAME campaign COMMAND ${PRODSTREAM_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/campaign
                               --kills 20)
get_test_property(faults ENVIRONMENT variables)
set_tests_properties(campaign PROPERTIES ENVIRONMENT "${variables}")
start_early(faults)
