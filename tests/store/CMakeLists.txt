add_unit_test(store SOURCES axis_test.cpp fixtures_test.cpp hdf5_test.cpp journal_test.cpp keeping_test.cpp planes_test.cpp store_test.cpp
                            lock_test.cpp stream_info_test.cpp
              LIBRARIES prodstream_store prodstream_highway HDF5::HDF5 Boost::headers)
target_compile_definitions(test-store PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(no-locks MODULE no_locks.cpp)
