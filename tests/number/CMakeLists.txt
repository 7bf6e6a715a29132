add_unit_test(number SOURCES agreement_test.cpp decimal_test.cpp result_test.cpp LIBRARIES test_numbers)
