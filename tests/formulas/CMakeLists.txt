add_unit_test(
  formulas
  SOURCES devices_test.cpp each_device.cpp folds_test.cpp formulas.cpp functions_test.cpp
          integrals_test.cpp models_test.cpp plans_test.cpp random_graphs_test.cpp
  LIBRARIES prodstream_formula test_numbers)
if(PRODSTREAM_HAS_CUDA)
  target_sources(test-formulas PRIVATE compiler_test.cpp)
  target_link_libraries(test-formulas PRIVATE prodstream_formula_compiler prodstream_passes
                                              prodstream::cuda)
  target_compile_definitions(test-formulas PRIVATE PRODSTREAM_HAS_CUDA)
  add_test(NAME nvrtc COMMAND test-formulas --gtest_filter=GpuCode.*)
  set_tests_properties(nvrtc PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")
endif()
set_tests_properties(formulas PROPERTIES ENVIRONMENT GTEST_FILTER=-*/gpu:GpuCode.*)
add_test(NAME gpu-formulas COMMAND test-formulas --gtest_filter=*/gpu)
set_tests_properties(gpu-formulas PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  SKIPPED \\]")

prodstream_add_model(array-formula array_formula.cpp)
add_pytest(formula-jobs -k "not test_gpu")
add_pytest(gpu-formula-jobs -k test_gpu)
set_tests_properties(gpu-formula-jobs PROPERTIES SKIP_REGULAR_EXPRESSION "needs a GPU")
