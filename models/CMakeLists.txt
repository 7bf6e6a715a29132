add_subdirectory(table)

add_library(prodstream_grid STATIC driver/grid_option.cpp)
target_link_libraries(prodstream_grid PUBLIC prodstream_common prodstream_table
                      PRIVATE Boost::headers)

# The model driver is part of libprodstream.
target_sources(
  prodstream
  PRIVATE driver/arrays.cpp
          driver/audited_computer.cpp
          driver/batch_audit.cpp
          driver/batch_guard.cpp
          driver/column_choice.cpp
          driver/command_line.cpp
          driver/evaluator.cpp
          driver/evaluator_findings.cpp
          driver/filling_evaluator.cpp
          driver/model.cpp
          driver/model_job.cpp
          driver/model_data.cpp
          driver/piece_sender.cpp
          driver/piece_worker.cpp
          driver/run_model.cpp
          driver/shared_table.cpp
          driver/state_space.cpp
          driver/table_options.cpp)
target_link_libraries(prodstream PRIVATE prodstream_grid CLI11::CLI11 PkgConfig::XxHash)

add_subdirectory(formula)
add_subdirectory(likelihood)

prodstream_add_model(prodstream-worker builtin/formulas.cpp builtin/main.cpp builtin/synthetic.cpp)
target_link_libraries(prodstream-worker PRIVATE prodstream_mpi)
