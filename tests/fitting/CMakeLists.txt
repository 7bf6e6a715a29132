add_unit_test(likelihood SOURCES likelihood_test.cpp LIBRARIES prodstream::prodstream)
add_pytest(fitting -k "not test_gpu")
add_pytest(gpu-fitting -k test_gpu)
set_tests_properties(gpu-fitting PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
