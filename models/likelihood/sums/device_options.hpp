#pragma once

#include <string>
#include <vector>

#include "common/aggregator_options.hpp"

namespace prodstream::detail::likelihood {

/// Where this process computes.
struct DeviceOptions {
  /// With 0 threads it takes its share of the cores. The ranks that a launcher has put on one node
  /// divide its cores, and for the device auto the first of them get its GPUs. For the device gpu
  /// they take those in turn.
  DeviceOptions(std::string_view asked_device, int asked_threads,
                std::vector<std::string> nvrtc_folders = {});

  DeviceChoice device;  ///< It is automatic only if there is a GPU.
  int threads;
  std::vector<std::string> compiler_folders;
};

}  // namespace prodstream::detail::likelihood
