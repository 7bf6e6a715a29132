#include "models/likelihood/sums/devices.hpp"

#include <utility>

#include "common/clock.hpp"
#include "common/fail.hpp"
#include "models/formula/open_gpu.hpp"
#include "models/likelihood/sums/gpu_code.hpp"

namespace prodstream::detail::likelihood {
namespace {

/// A GPU's start keeps a core busy for about a second, and its context takes memory.
constexpr double seconds_worth_a_gpu = 0.05;

}  // namespace

Devices::Devices(const Density& density, const Columns& columns, DeviceOptions device_options)
    : density_(density),
      columns_(columns),
      device_options_(std::move(device_options)),
      cores_(Cores::shared(device_options_.threads)),
      may_use_gpu_(device_options_.device.kind != DeviceChoice::Kind::cpu) {}

Devices::Runner& Devices::runner(Depth depth, Zeros zeros) {
  const std::scoped_lock guard(lock_);
  const std::pair key(depth, zeros);
  if (!runners_.contains(key))
    runners_.try_emplace(key, make_pass(density_, depth, zeros), *cores_);
  return runners_.at(key);
}

void Devices::run(Runner& runner, const PassRequest& request) {
  const auto rows = static_cast<double>(request.all_rows());
  if (rows == 0) return;
  try {
    if (GpuPass* const gpu = gpu_for(runner, request)) {
      const double start = now();
      gpu->run(request);
      const double seconds = now() - start;
      const std::scoped_lock guard(lock_);
      runner.timings_.record_gpu(rows, seconds);
      return;
    }
  } catch (const Error& error) {
    give_up_gpu(runner, error);
  }

  const double start = now();
  runner.cpu.run(columns_, request);
  const double seconds = now() - start;
  const std::scoped_lock guard(lock_);
  runner.timings_.record_cpu(rows, seconds);
  if (runner.timings_.favours_gpu(rows))
    seconds_a_gpu_might_save_ += seconds - DeviceTimings::gpu_latency;
}

bool Devices::is_on_gpu(Depth depth) {
  const Runner& plain = runner(depth);
  const std::scoped_lock guard(lock_);
  return may_use_gpu_ && plain.gpu_ != nullptr;
}

void Devices::give_up_gpu(Runner& runner, const Error& error) {
  const std::scoped_lock guard(lock_);
  runner.gpu_asked_ = runner.gpu_ != nullptr;
  if (requires_gpu())
    fail("no usable GPU: {}. The device cpu gives the same results", error.what());
  if (std::exchange(may_use_gpu_, false))
    warn("the likelihood goes on with the CPUs, since the GPU cannot be used: {}", error.what());
}

/// Null if the cores should run it.
GpuPass* Devices::gpu_for(Runner& runner, const PassRequest& request) {
  const std::scoped_lock guard(lock_);
  if (!may_use_gpu_) return nullptr;
  const auto rows = static_cast<double>(request.all_rows());
  const bool worth_it =
      seconds_a_gpu_might_save_ > seconds_worth_a_gpu && runner.timings_.favours_gpu(rows);
  if (!requires_gpu() && !worth_it) return nullptr;
  if (!runner.gpu_asked_) start_compiling(runner);

  std::unique_ptr<GpuPass> compiled;
  if (runner.compiling_.valid() &&
      (requires_gpu() ||
       runner.compiling_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) {
    compiled = runner.compiling_.get();
  }
  if (!compiled && !runner.gpu_) return nullptr;
  if (!gpu_has_columns_) gpu_->load(columns_);
  gpu_has_columns_ = true;
  if (compiled) {
    require_equal_bits(runner, *compiled, request);
    runner.gpu_ = std::move(compiled);
  }
  return runner.gpu_.get();
}

void Devices::start_compiling(Runner& runner) {
  runner.gpu_asked_ = true;
  std::optional<GpuCode> code = write_gpu_code(runner.pass);
  if (!code) {
    if (requires_gpu()) warn("these derivatives are too many for a GPU, so the CPUs compute them");
    return;
  }
  code->compiler_folders = device_options_.compiler_folders;
  if (!gpu_) {
    void* const make = formula::cuda_library_symbol("prodstream_likelihood_gpu");
    gpu_.reset(
        reinterpret_cast<decltype(&prodstream_likelihood_gpu)>(make)(device_options_.device.index));
  }
  runner.compiling_ = std::async(std::launch::async, &Gpu::compile, gpu_.get(), std::move(*code),
                                 stop_.get_token());
}

/// On a few rows. That guards against a compiler's faults.
void Devices::require_equal_bits(Runner& runner, GpuPass& gpu, const PassRequest& request) {
  RowChoice few = request.rows.front();
  few.count = std::min<std::int64_t>(few.count, 2048);
  std::vector<BinnedSum> wanted(runner.pass.sums.size());
  std::vector<BinnedSum> got(wanted.size());
  const std::span state = request.states.first(runner.pass.state_width());
  runner.cpu.run(columns_, {state, {&few, 1}, wanted});
  gpu.run({state, {&few, 1}, got});
  const auto bits_of = [](const BinnedSum& sum) { return scalar::as_bits(sum.rounded().value); };
  if (!std::ranges::equal(wanted, got, {}, bits_of, bits_of))
    fail("it gives other bits than the CPU");
}

}  // namespace prodstream::detail::likelihood
