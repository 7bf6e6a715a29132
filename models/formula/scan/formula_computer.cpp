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
#include "models/formula/scan/negative_factors.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail::formula {
namespace {

/// With fewer instructions a thread, the CPUs have finished before a GPU could start.
constexpr double cost_worth_a_gpu = 2e9;
/// With fewer states, one of them on a CPU may take longer than all of them on a GPU.
constexpr std::int64_t few_states = 1000;
/// A few milliseconds' work for a GPU. Smaller pieces would only measure its latency.
constexpr std::int64_t first_gpu_factors = 2'000'000'000;
/// Of the scan's time, for a look at the signs of the best state's factors.
constexpr double searching_share = 0.01;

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

FormulaComputer::FormulaComputer(const Plan& plan, const Options& options, const ScanContext& scan)
    : plan_(plan),
      link_(scan.link),
      data_(scan.data),
      space_(scan.space),
      stream_(scan.stream),
      poll_(options.poll),
      threads_(choose_threads(link_, options.threads)),
      devices_(plan, threads_, sample_states(space_, stream_.info.states),
               {[this](std::string text) { link_.send(protocol::Note{std::move(text)}); },
                [this] {
                  hooks_.send_written();
                  link_.progress();
                },
                [this](std::int64_t state) { tell_of_integral(state); }}) {
  if (scan.stream.fold == Fold::off) scan.stream.fold = Fold::automatic;
  start_devices(options, scan.command.aggregator.device, scan.stream);
}

/// Collective. It fits the stream's shards, and this worker's first piece, to the devices.
void FormulaComputer::start_devices(const Options& options, const std::string& device,
                                    protocol::Open& stream) {
  const std::int64_t states = stream.info.states;
  const std::vector<int> threads = all_gather(link_, threads_);
  const double cost =
      static_cast<double>(states) *
      static_cast<double>(data_.rows() * plan_.cost_of_a_factor() + plan_.cost_of_a_state());
  const bool gpu_may_help = cost >= cost_worth_a_gpu * std::reduce(threads.begin(), threads.end());
  const DeviceRequest request =
      request_of(link_.roster().host(link_.roster().rank()), device, gpu_may_help);
  const std::vector<DeviceRequest> requests = all_gather(link_, request);
  const std::optional<int> gpu = choose_gpu(requests, worker_index(link_));
  stream.uses_gpu = gpu.has_value();
  if (states == 0) return;

  // A fast GPU does a few states sooner than a CPU does one, and best on the whole data.
  const auto ready =
      static_cast<int>(std::ranges::count_if(requests, &DeviceRequest::waits_for_gpu));
  const bool gpus_may_suffice = ready > 0 && states < few_states;
  const std::int64_t shards_for_cpus = stream.shards;
  if (gpus_may_suffice) stream.shards = data_.choose_shards(states, ready > 1 ? ready : 0);
  if (gpu) {
    load_rows(0);
    GpuProgram program = write_gpu_program(plan_, states, devices_.rows());
    program.compiler_folders = options.compiler_folders;
    devices_.start_gpu([program = std::move(program), index = *gpu](const std::stop_token& stop) {
      return open_gpu(program, index, stop);
    });
    space_.read_ahead(data_.memory() / 8);
  }
  if (const auto reason = request.waits_for_gpu() ? devices_.wait_for_gpu() : std::nullopt)
    fail("--device {}: no usable GPU: {}. --device cpu gives the same results", device, *reason);
  if (gpus_may_suffice && worker_count(link_) > ready) {
    // In cores: what the GPUs are worth, less those of the other workers.
    const std::vector<double> worth =
        all_gather(link_, request.waits_for_gpu() ? devices_.measure_gpu_gain() : -threads_);
    if (std::reduce(worth.begin(), worth.end()) < 0) {
      stream.shards = shards_for_cpus;
      shard_ = -1;
    } else if (!gpu) {
      stream.first_piece = 0;
    }
  }
  if (!request.waits_for_gpu()) return;
  const std::int64_t holders = (ready + stream.shards - 1) / stream.shards;
  stream.first_piece =
      std::min(in_whole_warps(first_gpu_factors / (data_.rows() / stream.shards + 1) + 1),
               (states - 1) / holders + 1);
}

void FormulaComputer::begin(const protocol::Opened& opened, Hooks hooks) {
  hooks_ = std::move(hooks);
  if (checks_best() && data_.rows() <= rows_always_searched)
    link_.send(protocol::Findings{.stream = opened.stream, .checks_best = true});
}

void FormulaComputer::tell_of_integral(std::int64_t state) {
  if (std::exchange(has_told_of_integral_, true)) return;
  link_.send(protocol::Note{fmt::format(
      "found that an integral did not converge at {}, so it is NaN there and at any such state. "
      "Its limits must be finite, and its function free of poles. Name steps and narrow features "
      "in its points",
      space_.describe(state))});
}

void FormulaComputer::load_rows(std::int64_t shard) {
  const std::int64_t first = protocol::shard_start(data_.rows(), stream_.shards, shard);
  const std::int64_t end = protocol::shard_start(data_.rows(), stream_.shards, shard + 1);
  rows_ = {};  // Two shards may not fit the memory.
  rows_ = data_.load(first, end - first);
  devices_.load(data_rows_of(rows_, shard == 0));
  shard_ = shard;
}

bool FormulaComputer::load(std::int64_t shard) {
  const bool other = shard != shard_;
  if (other) load_rows(shard);
  return devices_.prepare_gpu() || other;
}

std::int64_t FormulaComputer::compute(Range rest, const Ring& to, double& time) {
  const Range range{rest.first, std::min(rest.first + devices_.batch_states(), rest.end)};
  if (time - polled_at_ > 0.1) {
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
  time = now();
  return range.states();
}

bool FormulaComputer::checks_best() const {
  return stream_.info.op == Op::product && worker_index(link_) == 0;
}

void FormulaComputer::check_best(const Summary& summary) {
  if (!checks_best() || summary.best_state < 0) return;
  std::vector<double> parameters(space_.parameter_count());
  space_.parameters(summary.best_state, parameters);
  const NegativeFactors found =
      find_negative_factors(plan_, parameters, data_, searching_share * summary.seconds);
  if (found.count > 0)
    link_.send(negative_factors_note(found.count, found.saw_all_rows, summary, stream_.info));
}

}  // namespace prodstream::detail::formula
