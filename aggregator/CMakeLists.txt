add_subdirectory(scheduler)

# The shared spdlog could be replaced by another version that the program has.
add_library(prodstream_log STATIC log/log.cpp log/terminal.cpp)
target_link_libraries(prodstream_log PUBLIC prodstream_common
                      PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog_header_only)

add_subdirectory(store)

add_library(
  prodstream_aggregation STATIC
  audit/auditor.cpp
  audit/stored_survey.cpp
  check.cpp
  command_line.cpp
  mpi_library.cpp
  control/aggregator.cpp
  control/buffer_sizes.cpp
  control/calls.cpp
  control/event_loop.cpp
  control/output.cpp
  control/plan.cpp
  control/call_barrier.cpp
  control/stream_run.cpp
  control/wind_down.cpp
  monitor/metrics_server.cpp
  monitor/metrics_text.cpp
  monitor/progress.cpp
  monitor/start_entry.cpp
  monitor/stream_watch.cpp
  reduce/pipeline.cpp
  reduce/reducer.cpp
  summary/report.cpp
  summary/tally.cpp
  window/model_feed.cpp
  window/push_feed.cpp
  window/shares.cpp
  window/step_receiver.cpp
  window/window.cpp
  window/window_rings.cpp
  write/block_writer.cpp
  write/nan_cause.cpp)
target_link_libraries(
  prodstream_aggregation
  PUBLIC prodstream_merge prodstream_mpi prodstream_store Boost::headers
  PRIVATE prodstream_scheduler CLI11::CLI11 ${CMAKE_DL_LIBS})
if(PRODSTREAM_HAS_CUDA)
  target_sources(prodstream_aggregation PRIVATE reduce/gpu_reducer.cpp)
  target_link_libraries(prodstream_aggregation PRIVATE prodstream_gpu_kernels)
else()
  target_sources(prodstream_aggregation PRIVATE reduce/no_gpu.cpp)
endif()
prodstream_compile_alone(reduce/gpu_reducer.cpp reduce/no_gpu.cpp)

# libprodstream_aggregator: what prodstream-aggregator runs, and what a hosting worker loads.
add_library(prodstream_aggregator SHARED hosted.cpp launched.cpp)
target_link_libraries(prodstream_aggregator PRIVATE prodstream_aggregation)
prodstream_export_only_api(prodstream_aggregator)
# Its static parts have copies of some of libprodstream's entry points.
target_link_options(prodstream_aggregator PRIVATE LINKER:--exclude-libs,ALL)
get_target_property(abi prodstream SOVERSION)
set_target_properties(prodstream_aggregator PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${abi})

add_executable(prodstream-aggregator main.cpp)
target_link_libraries(prodstream-aggregator PRIVATE prodstream_aggregator prodstream_internal)
