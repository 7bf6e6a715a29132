add_unit_test(
  kernels
  SOURCES binned_sums_test.cpp dot_test.cpp edges_test.cpp environment_test.cpp property_test.cpp
          sums_test.cpp survey_test.cpp weights_test.cpp
  LIBRARIES prodstream_highway test_numbers)
