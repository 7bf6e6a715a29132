add_unit_test(planning SOURCES batch_size_test.cpp report_test.cpp
              LIBRARIES prodstream_aggregation)
add_executable(array-model array_model.cpp)
target_link_libraries(array-model PRIVATE prodstream)
add_pytest(jobs)
start_early(jobs)
