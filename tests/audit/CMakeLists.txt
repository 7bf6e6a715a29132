add_unit_test(audit SOURCES call_pace_test.cpp growth_test.cpp sync_cursor_test.cpp
                            ${PROJECT_SOURCE_DIR}/worker/stream/sync_cursor.cpp
              LIBRARIES prodstream_common)
add_executable(careless-models programs/careless_models.cpp)
target_link_libraries(careless-models PRIVATE prodstream)
add_pytest(audit-jobs)
