#pragma once

// The job that a communicator's scans share, from its first run_model until it or MPI ends.

#include <memory>

#include "worker/job/link.hpp"

namespace prodstream::detail {

struct ModelJob;

/// One call's hold on its job.
class ModelCall {
 public:
  /// Collective over `comm`. A null one stands for this process alone. So does MPI_COMM_WORLD in a
  /// process that is no rank of a launch, and MPI is then left as it is. Otherwise MPI is started
  /// unless it runs already, and is finalized when the process exits.
  ModelCall(MPI_Comm comm, AggregatorOptions options);
  ModelCall(const ModelCall&) = delete;
  ModelCall& operator=(const ModelCall&) = delete;
  ~ModelCall();

  /// Joins the job. If the last one has failed, or a hosted one has another output, the next
  /// begins.
  Link& join();
  /// The scan is stored, and a later one may add to its file.
  void closed(const protocol::Closed& closed);

 private:
  MPI_Comm comm_;
  AggregatorOptions options_;
  std::shared_ptr<ModelJob> job_;
};

}  // namespace prodstream::detail
