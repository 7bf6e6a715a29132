#pragma once

#include <mpi.h>

#include "common/protocol.hpp"
#include "models/driver/command_line.hpp"

namespace prodstream::detail {

/// What a program gives run_model, beside the model.
struct ModelRequest {
  MPI_Comm comm = MPI_COMM_WORLD;  ///< See ModelCall.
  std::vector<std::string> words;  ///< A command line, from the program's name on.
  ModelCommand given = {};         ///< These two hold what the program gave in code.
  JobOptions options = {};
};

/// What every run_model does. It returns nothing if it printed the help or the version. A failure
/// is thrown on all workers, once the finished states are stored.
std::optional<protocol::Closed> run_command(Model& model, const ModelRequest& request);

}  // namespace prodstream::detail
