#include "models/likelihood/term.hpp"

#include <unistd.h>

#include <cmath>
#include <mutex>

#include "common/aggregator_options.hpp"
#include "common/fail.hpp"
#include "common/node.hpp"
#include "kernels/simd.hpp"
#include "models/formula/devices.hpp"
#include "models/formula/gpu/source.hpp"
#include "models/formula/open_gpu.hpp"
#include "models/formula/scan/core_share.hpp"

namespace prodstream::detail::likelihood {
namespace {

using namespace formula;

/// In instructions a thread. A shorter pass is over on the CPUs before a GPU has answered.
constexpr std::int64_t cost_worth_a_gpu = 3'000'000;
/// A GPU's thread keeps every sum in its registers.
constexpr std::size_t most_gpu_outputs = 64;
constexpr std::int64_t batch_points = 4096;

void require_valid(const Density& density, const Data& data) {
  for (const auto& column : data.columns) {
    if (column.size() != data.columns.front().size()) {
      fail("the data's columns, counts and weights must have the same length, not {} and {}",
           data.columns.front().size(), column.size());
    }
    if (column.empty()) fail("the data has no rows");
  }
  const auto require = [&](std::optional<int> index, const char* rule, auto holds) {
    if (!index) return;
    const std::span<const double> column = data.columns[*index];
    const auto wrong = std::ranges::find_if_not(column, holds);
    if (wrong != column.end()) fail("{}, but row {} has {}", rule, wrong - column.begin(), *wrong);
  };
  require(density.count_column, "counts must be whole and not negative; others are weights",
          [](double count) {
            return std::isfinite(count) && count >= 0 && count == std::floor(count);
          });
  require(density.weight_column, "weights must be finite",
          [](double weight) { return std::isfinite(weight); });
}

/// What is left of each sum when its rounded value is taken off. The partials are spent.
std::vector<Result> remainders(const Destination& sums, std::span<const Result> rounded) {
  std::vector<double> negated;
  for (const Result& sum : rounded) negated.push_back(-sum.to_double());
  const std::array sources{sums.partials.source(), Source{negated.data(), nullptr, 1, 1}};
  kernels::merge(Op::sum, sources, std::ssize(rounded), sums.partials);
  return results_of({sums}, std::ssize(rounded));
}

}  // namespace

struct Term::Engine {
  Engine(Pass made, int threads, const std::vector<double>& sample)
      : pass(std::move(made)),
        devices(pass.plan, threads, sample,
                {[](const std::string&) {}, [] {}, [](std::int64_t) {}}) {}

  Pass pass;
  Devices devices;
  std::int64_t data_version = -1;
};

struct Term::Process {
  pid_t id = getpid();
  std::mutex lock;
  std::map<Depth, Engine> engines;
};

Term::Term(Density density, Data data, Placement placement, std::vector<double> start)
    : density_(std::move(density)),
      data_(std::move(data)),
      placement_(std::move(placement)),
      start_(std::move(start)),
      process_(std::make_unique<Process>()) {
  require_valid(density_, data_);
  parse_device(placement_.device);
  if (placement_.threads < 0 || placement_.threads > 1024) fail("threads must be from 1 to 1024");
  if (placement_.threads == 0) {
    const std::array claims{CoreClaim::of_this_thread(0)};
    placement_.threads = std::min(share_of_cores(claims, 0), threads_allowed_by_environment());
  }
}

Term::~Term() {
  if (process_->id != getpid()) std::ignore = process_.release();
}

Term::Process& Term::process() {
  if (process_->id != getpid()) {
    std::ignore = process_.release();  // Its destructor would wait for the parent's threads.
    process_ = std::make_unique<Process>();
    placement_.device = "cpu";
  }
  return *process_;
}

std::int64_t Term::rows() const {
  return data_.columns.empty() ? 0 : std::ssize(data_.columns.front());
}

void Term::replace_data(Data data) {
  require_valid(density_, data);
  const std::scoped_lock lock(process().lock);
  data_ = std::move(data);
  ++data_version_;
}

DataRows Term::data_rows() const {
  // A GPU knows rows by their numbers, so each version of the data gets its own.
  DataRows data{data_version_ << 36, rows()};
  for (const auto& column : data_.columns) data.values.push_back(column.data());
  return data;
}

Term::Engine& Term::engine(Depth depth) {
  std::map<Depth, Engine>& engines = process_->engines;
  const bool is_new = !engines.contains(depth);
  if (is_new) engines.try_emplace(depth, make_pass(density_, depth), placement_.threads, start_);
  Engine& engine = engines.at(depth);
  try {
    if (engine.data_version != data_version_) engine.devices.load(data_rows());
    engine.data_version = data_version_;
    if (is_new) start_gpu_if_worth_it(engine);
  } catch (...) {
    engines.erase(depth);
    throw;
  }
  return engine;
}

void Term::start_gpu_if_worth_it(Engine& engine) {
  const Plan& plan = engine.pass.plan;
  const DeviceChoice choice = parse_device(placement_.device);
  const bool required = choice.kind == DeviceChoice::Kind::gpu;
  const bool worth_it = choice.kind == DeviceChoice::Kind::automatic &&
                        rows() * plan.cost_of_a_factor() >= cost_worth_a_gpu * placement_.threads &&
                        usable_gpus() > 0;
  if (!(required || worth_it) || plan.outputs.size() > most_gpu_outputs || rows() == 0) return;
  GpuProgram program = write_gpu_program(plan, 1, engine.devices.rows());
  program.compiler_folders = placement_.compiler_folders;
  engine.devices.start_gpu([program = std::move(program), choice](const std::stop_token& stop) {
    return open_gpu(program, choice.index, stop);
  });
  if (!required) return;
  if (const std::optional<std::string> reason = engine.devices.wait_for_gpu()) {
    fail("device {}: no usable GPU: {}. The device cpu gives the same results", placement_.device,
         *reason);
  }
}

std::vector<double> Term::evaluate(Depth depth, std::span<const double> points) {
  const std::scoped_lock lock(process().lock);
  Engine& used = engine(depth);
  const std::int64_t width = density_.formula.parameters;
  std::vector<double> sums;
  for (; !points.empty();
       points = points.subspan(std::min<std::size_t>(points.size(), batch_points * width))) {
    const std::int64_t count = std::min(std::ssize(points) / width, batch_points);
    const PartialsRoom room(used.pass.plan, count);
    const auto copy_points = [&](std::int64_t first, std::span<double> out) {
      std::copy_n(points.begin() + first * width, out.size(), out.begin());
    };
    const std::int64_t wanted = used.devices.written_states() + count;
    used.devices.fold({copy_points, count, room.destinations()});
    while (used.devices.written_states() < wanted) used.devices.collect();

    const std::vector<Result> rounded = results_of(room.destinations(), count);
    const std::vector<Result> left =
        remainders(room.destinations().front(), std::span(rounded).first(count));
    for (std::int64_t point = 0; point < count; ++point) {
      for (const int output : used.pass.outputs)
        sums.push_back(rounded[output * count + point].to_double());
      sums.push_back(left[point].to_double());
    }
  }
  return sums;
}

std::string Term::why_impossible(std::span<const double> point) {
  const Pass pass = make_pass(density_, Depth::value);
  CpuFolder cpu(pass.plan, 1);
  const PartialsRoom room(pass.plan, 1);
  bool converged = true;
  const auto log_of = [&](const Rows& rows) {
    converged = !cpu.fold(rows, point.data(), 1, room.destinations());
    return results_of(room.destinations(), 1).front().to_double();
  };
  Rows rows = cpu.prepare(data_rows());
  const double of_prior = log_of(rows.part(0, 0));
  if (!converged) {
    return "an integral does not converge. Name its steps and narrow features in its points";
  }
  rows.with_prior = false;
  while (std::isfinite(of_prior) && rows.count > 1) {
    const Rows half = rows.part(0, rows.count / 2);
    rows = std::isfinite(log_of(half)) ? rows.part(half.count, rows.count) : half;
  }
  const double logarithm = std::isfinite(of_prior) ? log_of(rows) : of_prior;
  if (std::isfinite(logarithm)) return "the sum of the logarithms overflows";
  const std::string culprit =
      std::isfinite(of_prior) ? fmt::format("row {}", rows.first - data_rows().first) : "the prior";
  if (density_.formula.outputs.front().op != Op::product)
    return fmt::format("{} gives {}", culprit, std::isnan(logarithm) ? NAN : logarithm);
  return fmt::format(
      "{} gives a density that is {}. If the function gives logarithms, was the op "
      "log_product meant?",
      culprit,
      std::isnan(logarithm) ? "negative or NaN"
      : logarithm < 0       ? "0"
                            : "infinite");
}

}  // namespace prodstream::detail::likelihood
