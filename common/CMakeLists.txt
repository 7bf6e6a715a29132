add_library(prodstream_base STATIC fmt_library.cpp)
target_link_libraries(prodstream_base PUBLIC prodstream_internal fmt::fmt)

add_library(prodstream_number STATIC number/binned_sum.cpp number/decimal.cpp number/exact_sum.cpp
                                     number/result.cpp
                                     number/rounding.cpp)
target_link_libraries(prodstream_number PUBLIC prodstream_base PRIVATE Boost::headers)

add_library(prodstream_common STATIC axis.cpp grid_walk.cpp node.cpp shared_memory.cpp stop_signals.cpp
                                     audit_findings.cpp stream_info.cpp sync_points.cpp text.cpp)
target_link_libraries(prodstream_common PUBLIC prodstream_number Threads::Threads
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json)

add_library(prodstream_transport STATIC aggregator_options.cpp protocol.cpp transport/frame.cpp
                                        transport/ring.cpp)
target_link_libraries(prodstream_transport PUBLIC prodstream_common Boost::headers
                      PRIVATE CLI11::CLI11)

add_library(
  prodstream_mpi STATIC
  mpi/calls.cpp
  mpi/failure_handshake.cpp
  mpi/inbox.cpp
  mpi/launcher.cpp
  mpi/outbox.cpp
  mpi/roster.cpp
  mpi/worker_channels.cpp)
target_link_libraries(prodstream_mpi PUBLIC prodstream_transport MPI::MPI_CXX)
