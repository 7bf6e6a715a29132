add_library(
  prodstream_table STATIC
  alignment.cpp cells.cpp comments.cpp first_row.cpp header.cpp layout.cpp numbers.cpp
  plain_rows.cpp records.cpp sample.cpp table.cpp text.cpp text_file.cpp totals.cpp)
target_link_libraries(
  prodstream_table
  PUBLIC prodstream_base Boost::headers
  PRIVATE FastFloat::fast_float PkgConfig::XxHash nlohmann_json::nlohmann_json ZLIB::ZLIB)
