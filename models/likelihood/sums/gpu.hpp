#pragma once

// Passes on a GPU, which libprodstream_cuda runs. Any call may throw an Error.

#include <memory>
#include <stop_token>
#include <string>

#include "models/likelihood/sums/pass_request.hpp"
#include "prodstream/error.hpp"

namespace prodstream::detail::likelihood {

struct GpuCode {
  std::string source;
  int block_rows;   ///< A block of threads takes so many at a time.
  int state_width;  ///< It reads so many of each state's values, from the first on.
  /// Where NVRTC may lie, if the loader does not find it.
  std::vector<std::string> compiler_folders = {};
};

class GpuPass {
 public:
  virtual ~GpuPass() = default;
  /// On the columns that its Gpu holds. Several threads may call it at once.
  virtual void run(const PassRequest& request) = 0;
};

/// One set of columns on a GPU. It must outlive its passes, and none of them runs while it loads.
class Gpu {
 public:
  virtual ~Gpu() = default;
  virtual void load(const Columns& columns) = 0;
  /// Any thread may call it at any time. `stop` ends it early.
  virtual std::unique_ptr<GpuPass> compile(const GpuCode& code, const std::stop_token& stop) = 0;
};

/// It does not start the GPU yet.
extern "C" PRODSTREAM_API Gpu* prodstream_likelihood_gpu(int index);

}  // namespace prodstream::detail::likelihood
