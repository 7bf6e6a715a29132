#pragma once

#include <mpi.h>

#include "models/driver/command_line.hpp"
#include "models/driver/computer.hpp"

namespace prodstream::detail {

/// A model of any kind, as the driver takes it.
struct ScannedModel {
  ModelDescription& description;
  /// Collective over the workers.
  std::function<std::unique_ptr<Computer>(const ScanContext&)> make_computer;
  /// A formula folds its own factors, on a device of its own choice.
  bool is_formula = false;
};

/// What a program gives run_model, beside the model.
struct ModelRequest {
  MPI_Comm comm = MPI_COMM_WORLD;  ///< See ModelCall.
  std::vector<std::string> words;  ///< A command line, from the program's name on.
  ModelCommand given = {};         ///< These two hold what the program gave in code.
  JobOptions options = {};
};

/// What every run_model does. It returns nothing if it printed the help or the version. A failure
/// is thrown on all workers, once the finished states are stored.
std::optional<protocol::Closed> run_command(const ScannedModel& model, const ModelRequest& request);

/// The two forms of run_model in C++.
int run_main(const ScannedModel& model, int argc, const char* const* argv);
void run_on_inputs(MPI_Comm comm, const ScannedModel& model, const ModelInputs& inputs,
                   const JobOptions& options);

}  // namespace prodstream::detail
