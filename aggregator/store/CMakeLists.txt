# The journal needs no HDF5, so libprodstream can read one for Python.
add_library(prodstream_journal STATIC chunk_coding.cpp description.cpp file.cpp journal.cpp
                                      planes.cpp stored_stream.cpp)
target_link_libraries(
  prodstream_journal
  PUBLIC prodstream_common prodstream_number
  PRIVATE prodstream_highway nlohmann_json::nlohmann_json PkgConfig::XxHash)

add_library(
  prodstream_store STATIC
  column_writer.cpp
  csv_format.cpp
  csv_table.cpp
  hdf5_format.cpp
  hdf5_layout.cpp
  hdf5_library.cpp
  hdf5_objects.cpp
  hdf5_scales.cpp
  journal_files.cpp
  pending_file.cpp
  private_library.cpp
  store.cpp
  store_start.cpp)
target_link_libraries(prodstream_store PUBLIC prodstream_journal prodstream_log
                      PRIVATE Boost::headers HDF5::HDF5 ${CMAKE_DL_LIBS})
prodstream_compile_alone(planes.cpp)
