add_unit_test(table SOURCES aligned_test.cpp ambiguity_test.cpp forms_test.cpp gzip_test.cpp
              reading_test.cpp refusals_test.cpp LIBRARIES prodstream_table ZLIB::ZLIB)
string(COMPARE NOTEQUAL "${PRODSTREAM_SANITIZE}" "" sanitized)
target_compile_definitions(test-table PRIVATE SANITIZED=$<BOOL:${sanitized}>)

if(PRODSTREAM_FUZZ)
  target_compile_options(prodstream_table PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz-table fuzz_table.cpp)
  target_link_libraries(fuzz-table PRIVATE prodstream_table)
  target_link_options(fuzz-table PRIVATE -fsanitize=fuzzer)
endif()
