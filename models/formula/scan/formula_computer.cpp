#include "models/formula/scan/formula_computer.hpp"

#include <cstdlib>
#include <numeric>

#include "common/clock.hpp"
#include "common/gpu_states.hpp"
#include "common/node.hpp"
#include "models/driver/model_data.hpp"
#include "models/driver/state_space.hpp"
#include "models/formula/gpu/source.hpp"
#include "models/formula/open_gpu.hpp"
#include "models/formula/scan/core_share.hpp"
#include "models/formula/scan/gpu_choice.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail::formula {
namespace {

/// With fewer instructions a thread, the CPUs have finished before a GPU could start.
constexpr double cost_worth_a_gpu = 2e9;
/// With fewer states, one of them on a CPU may take longer than all of them on a GPU.
constexpr std::int64_t few_states = 1000;
/// A few milliseconds' work for a GPU. Smaller pieces would only measure its latency.
constexpr std::int64_t first_gpu_factors = 2'000'000'000;

DeviceRequest request_of(std::string_view host, const std::string& device, bool gpu_may_help) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
  const DeviceChoice choice = parse_device(device);
  DeviceRequest request{
      std::hash<std::string>()(fmt::format("{} {}", host, visible != nullptr ? visible : "all")),
      DeviceRequest::Kind::cpu, choice.index, usable_gpus()};
  if (choice.kind == DeviceChoice::Kind::gpu) {
    request.kind =
        device == "gpu" ? DeviceRequest::Kind::any_gpu : DeviceRequest::Kind::numbered_gpu;
  } else if (choice.kind == DeviceChoice::Kind::automatic && gpu_may_help) {
    request.kind = DeviceRequest::Kind::automatic;
  }
  return request;
}

/// The parameters of states from all over the scan.
std::vector<double> sample_states(StateSpace& space, std::int64_t states) {
  const std::int64_t count = std::min<std::int64_t>(states, 16);
  const std::int64_t width = space.parameter_count();
  std::vector<double> samples(count * width);
  for (std::int64_t index = 0; index < count; ++index) {
    space.parameters((2 * index + 1) * states / (2 * count),
                     std::span(samples).subspan(index * width, width));
  }
  return samples;
}

/// Collective over the workers.
int choose_threads(Link& link, int wanted) {
  const std::uint64_t host = std::hash<std::string>()(link.roster().host(link.roster().rank()));
  const int share =
      share_of_cores(all_gather(link, CoreClaim::of_this_thread(host)), worker_index(link));
  return wanted > 0 ? wanted : std::min(share, threads_allowed_by_environment());
}

}  // namespace

FormulaComputer::FormulaComputer(const Plan& plan, const Options& options, Link& link,
                                 ModelData& data, StateSpace& space, protocol::Open& stream)
    : link_(link),
      data_(data),
      space_(space),
      shards_(stream.shards),
      poll_(options.poll),
      threads_(choose_threads(link, options.threads)),
      devices_(plan, threads_, sample_states(space, stream.info.states),
               {[&link](std::string text) { link.send(protocol::Note{std::move(text)}); },
                [this, &link] {
                  meanwhile();
                  link.progress();
                },
                [this](std::int64_t state) { tell_of_integral(state); }}) {
  const int workers = worker_count(link);
  const std::int64_t states = stream.info.states;
  const std::vector<int> threads = all_gather(link, threads_);
  const double cost =
      static_cast<double>(states) *
      static_cast<double>(data.rows() * plan.cost_of_a_factor() + plan.cost_of_a_state());
  const DeviceRequest request =
      request_of(link.roster().host(link.roster().rank()), options.device,

                 cost >= cost_worth_a_gpu * std::reduce(threads.begin(), threads.end()));
  const std::vector<DeviceRequest> requests = all_gather(link, request);
  const std::optional<int> gpu = choose_gpu(requests, worker_index(link));
  if (stream.fold == Fold::off) stream.fold = Fold::automatic;
  stream.uses_gpu = gpu.has_value();
  if (states == 0) return;

  // A fast GPU does a few states sooner than a CPU does one, and best on the whole data.
  const auto ready =
      static_cast<int>(std::ranges::count_if(requests, &DeviceRequest::waits_for_gpu));
  const bool gpus_may_suffice = ready > 0 && states < few_states;
  if (gpus_may_suffice) shards_ = data.choose_shards(states, ready > 1 ? ready : 0);
  if (gpu) {
    load_rows(0);
    GpuProgram program = write_gpu_program(plan, states, devices_.rows());
    program.compiler_folders = options.compiler_folders;
    devices_.start_gpu([program = std::move(program), index = *gpu](const std::stop_token& stop) {
      return open_gpu(program, index, stop);
    });
    space.read_ahead(data.memory() / 8);
  }
  if (request.waits_for_gpu()) wait_for_gpu(options.device);
  if (gpus_may_suffice && workers > ready) {
    // In cores: what the GPUs are worth, less those of the other workers.
    const std::vector<double> worth =
        all_gather(link, request.waits_for_gpu() ? devices_.measure_gpu_gain() : -threads_);
    if (std::reduce(worth.begin(), worth.end()) < 0) {
      shards_ = stream.shards;
      shard_ = -1;
    } else if (!gpu) {
      stream.first_piece = 0;
    }
  }
  stream.shards = shards_;
  if (!request.waits_for_gpu()) return;
  const std::int64_t holders = (ready + shards_ - 1) / shards_;
  stream.first_piece =
      std::min(in_whole_warps(first_gpu_factors / (data_.rows() / shards_ + 1) + 1),
               (states - 1) / holders + 1);
}

void FormulaComputer::wait_for_gpu(const std::string& device) {
  if (const std::optional<std::string> reason = devices_.wait_for_gpu()) {
    fail("--device {}: no usable GPU: {}. --device cpu gives the same results", device, *reason);
  }
}

void FormulaComputer::tell_of_integral(std::int64_t state) {
  if (std::exchange(has_told_of_integral_, true)) return;
  link_.send(
      protocol::Note{fmt::format("found that an integral did not converge at {}, so it is NaN "
                                 "there and at any such state. Its "
                                 "limits must be finite, and its function free of poles. Name "
                                 "steps and narrow features in its points",
                                 space_.describe(state))});
}

void FormulaComputer::load_rows(std::int64_t shard) {
  const std::int64_t first = protocol::shard_start(data_.rows(), shards_, shard);
  const std::int64_t end = protocol::shard_start(data_.rows(), shards_, shard + 1);
  DataRows rows{first, end - first, shard == 0};
  const Shard loaded = data_.load(first, end - first);
  for (const auto& column : loaded.columns) rows.values.push_back(column.data());
  devices_.load(rows);
  shard_ = shard;
}

bool FormulaComputer::load(std::int64_t shard) {
  const bool other = shard != shard_;
  if (other) load_rows(shard);
  return devices_.prepare_gpu() || other;
}

void FormulaComputer::compute(Range range, const Ring& to) {
  if (now() - polled_at_ > 0.1) {
    poll_();
    polled_at_ = now();
  }
  const std::int64_t carried = to.shape().parameters;
  double* const copies = carried > 0 ? to.parameters(range.first) : nullptr;
  const auto parameters = [=, this](std::int64_t first, std::span<double> out) {
    space_.parameters(first, out);
    if (carried > 0) std::ranges::copy(out, copies + (first - range.first) * carried);
  };
  Destinations out;
  for (const Part& part : to.shape().parts)
    out.push_back({part.op, to.at(out.size(), range.first)});
  devices_.fold({parameters, range.states(), std::move(out), range.first});
}

}  // namespace prodstream::detail::formula
