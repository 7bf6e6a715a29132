#include "models/formula/formula_computer.hpp"

#include <cstdlib>
#include <numeric>

#include "common/gpu_states.hpp"
#include "common/node.hpp"
#include "models/driver/model_data.hpp"
#include "models/driver/state_space.hpp"
#include "models/formula/gpu_choice.hpp"
#include "worker/job/peers.hpp"

namespace prodstream::detail::formula {
namespace {

/// With fewer factors a worker, the CPUs have finished before a GPU could start.
constexpr double factors_worth_a_gpu = 1e8;
/// With fewer states, one of them on a CPU may take longer than all of them on a GPU.
constexpr std::int64_t few_states = 1000;
/// A few milliseconds' work for a GPU. Smaller pieces would only measure its latency.
constexpr std::int64_t first_gpu_factors = 2'000'000'000;

Wish wish_of(std::string_view host, const std::string& device, bool gpu_may_help) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
  const DeviceChoice choice = parse_device(device);
  Wish wish{
      std::hash<std::string>()(fmt::format("{} {}", host, visible != nullptr ? visible : "all")),
      Wish::Kind::cpu, choice.index, count_gpus()};
  if (visible != nullptr) {
    const std::string_view list = visible;
    wish.gpus =
        std::min<std::int64_t>(wish.gpus, list.empty() ? 0 : std::ranges::count(list, ',') + 1);
  }
  if (choice.kind == DeviceChoice::Kind::gpu) {
    wish.kind = device == "gpu" ? Wish::Kind::any_gpu : Wish::Kind::numbered_gpu;
  } else if (choice.kind == DeviceChoice::Kind::automatic && gpu_may_help) {
    wish.kind = Wish::Kind::automatic;
  }
  return wish;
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

}  // namespace

FormulaComputer::FormulaComputer(const Code& code, Link& link, ModelData& data, StateSpace& space,
                                 protocol::Open& stream, const std::string& device)
    : code_(code),
      data_(data),
      space_(space),
      shards_(stream.shards),
      devices_(code, std::ssize(data.column_names()), sample_states(space, stream.info.states),
               {[&link](std::string text) { link.send(protocol::Note{std::move(text)}); },
                [this, &link] {
                  meanwhile();
                  link.progress();
                }}) {
  const int workers = worker_count(link);
  const std::int64_t states = stream.info.states;
  const double factors = static_cast<double>(states) * static_cast<double>(data.rows());
  const Wish wish = wish_of(link.roster().host(link.roster().rank()), device,
                            code.gpu.open != nullptr && factors / workers >= factors_worth_a_gpu);
  const std::vector<Wish> wishes = all_gather(link, wish);
  const std::optional<int> gpu = choose_gpu(wishes, worker_index(link));
  if (stream.fold == Fold::off) stream.fold = Fold::automatic;
  stream.uses_gpu = gpu.has_value();
  if (states == 0) return;
  if (gpu) {
    devices_.start_gpu(*gpu);
    space.read_ahead(data.memory() / 8);
  }
  const auto ready = static_cast<int>(std::ranges::count_if(wishes, &Wish::waits_for_gpu));
  if (ready == 0) return;

  // A fast GPU does a few states sooner than a CPU does one, and best on the whole data.
  if (states < few_states) shards_ = data.choose_shards(states, ready > 1 ? ready : 0);
  if (wish.waits_for_gpu()) wait_for_gpu(device);
  if (states < few_states && workers > ready) {
    const std::vector<double> gains =
        all_gather(link, wish.waits_for_gpu() ? devices_.measure_gpu_gain() : 0);
    if (std::reduce(gains.begin(), gains.end()) < workers - ready) {
      shards_ = stream.shards;
      shard_ = -1;
    } else if (!gpu) {
      stream.first_piece = 0;
    }
  }
  stream.shards = shards_;
  if (!wish.waits_for_gpu()) return;
  const std::int64_t holders = (ready + shards_ - 1) / shards_;
  stream.first_piece =
      std::min(in_whole_warps(first_gpu_factors / (data_.rows() / shards_ + 1) + 1),
               (states - 1) / holders + 1);
}

void FormulaComputer::wait_for_gpu(const std::string& device) {
  load_rows(0);
  if (const std::optional<std::string> reason = devices_.wait_for_gpu()) {
    fail("--device {}: no usable GPU: {}. --device cpu gives the same results", device, *reason);
  }
}

void FormulaComputer::load_rows(std::int64_t shard) {
  const std::int64_t first = protocol::shard_start(data_.rows(), shards_, shard);
  const std::int64_t end = protocol::shard_start(data_.rows(), shards_, shard + 1);
  devices_.load(data_.load(first, end - first),
                {space_.parameter_count(), code_.form.has_prior && shard == 0});
  shard_ = shard;
}

bool FormulaComputer::load(std::int64_t shard) {
  const bool other = shard != shard_;
  if (other) load_rows(shard);
  return devices_.prepare_gpu() || other;
}

void FormulaComputer::compute(Range range, const Ring& to) {
  const std::int64_t carried = to.shape().parameters;
  double* const copies = carried > 0 ? to.parameters(range.first) : nullptr;
  const auto parameters = [=, this](std::int64_t first, std::span<double> out) {
    space_.parameters(first, out);
    if (carried > 0) std::ranges::copy(out, copies + (first - range.first) * carried);
  };
  devices_.fold({parameters, range.states(), to.at(0, range.first), range.first});
}

}  // namespace prodstream::detail::formula
