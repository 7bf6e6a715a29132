add_unit_test(likelihood SOURCES likelihood_test.cpp LIBRARIES prodstream::prodstream prodstream_highway)

add_executable(spread-fit spread_fit.cpp)
target_link_libraries(spread-fit PRIVATE prodstream prodstream_internal)
target_compile_options(spread-fit PRIVATE -O0)

add_pytest(fitting -k "not test_gpu_fits")
add_pytest(gpu-fitting -k test_gpu_fits)
set_tests_properties(gpu-fitting PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
