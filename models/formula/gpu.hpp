#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "models/formula/gpu/layout.hpp"
#include "models/formula/results.hpp"
#include "models/formula/rows.hpp"

namespace prodstream::detail::formula {

/// A plan as libprodstream_cuda takes it.
struct GpuProgram {
  std::string source = {};
  std::string integrals_source = {};  ///< Empty if it has none.
  std::vector<Op> ops = {};           ///< Of the outputs.
  int parameters = 0;
  int integrals = 0;
  Layout layout{};
  int group_rows = 0;  ///< A thread tries its fast path on so many at a time.
  /// Where NVRTC may lie, if the loader does not find it.
  std::vector<std::string> compiler_folders = {};

  /// The states of one launch, whose parameters and partials take a few megabytes at most.
  [[nodiscard]] std::int64_t batch_states() const {
    const std::int64_t width = std::max<std::int64_t>(parameters + 1, 8 * std::ssize(ops));
    return std::clamp<std::int64_t>(4096 / width * 128, 128, 16384);
  }
};

/// A formula on one GPU. Batches of states run in slots, so that the host fills one while the GPU
/// works on the others. Any call may throw an Error, after which the object is of no more use.
class Gpu {
 public:
  static constexpr int slots = 8;

  struct Batch {
    Destinations partials;
    std::optional<std::int64_t> unconverged = {};  ///< A state with an integral that is.
  };

  virtual ~Gpu() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::int64_t batch_states() const = 0;
  /// The most rows of so many planes that its memory holds.
  [[nodiscard]] virtual std::int64_t most_rows(std::size_t planes) const = 0;

  /// Makes these the rows of later batches, while no slot is at work. Rows stay on the GPU until
  /// others need the room. Returns whether they had to be copied.
  virtual bool load(const Rows& rows) = 0;

  /// Where the next start() reads the parameters, state by state.
  virtual double* parameter_room() = 0;
  virtual void start(int slot, std::int64_t states) = 0;
  [[nodiscard]] virtual bool is_done(int slot) = 0;
  /// What a slot that is done holds, until its next start.
  virtual Batch collect(int slot) = 0;
};

/// Starts a program on a GPU, or throws why it cannot. libprodstream_cuda defines it.
/// `stop` ends its compiling early.
extern "C" PRODSTREAM_API Gpu* prodstream_open_gpu(const GpuProgram& program, int index,
                                                   const std::stop_token& stop);

}  // namespace prodstream::detail::formula
