#include <boost/algorithm/string/split.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <map>

#include "benchmarks/methods.hpp"
#include "benchmarks/suites.hpp"
#include "common/fail.hpp"
#include "common/mpi/calls.hpp"

namespace prodstream::detail::bench {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, text, [=](char c) { return c == separator; });
  return parts;
}

/// A method's variants; a peer is credited with the fastest of its block sizes.
std::vector<Run> variants_of(const std::string& name, const Task& task) {
  const auto sized = [&](Run (*method)(const Task&, std::int64_t),
                         std::initializer_list<std::int64_t> sizes) {
    std::vector<Run> runs;
    for (const std::int64_t size : sizes)
      runs.push_back(method(task, std::max<std::int64_t>(size, 1)));
    return runs;
  };
  const std::int64_t width = task.workload.width();
  if (name == "push_block") return {through_prodstream(task, Fold::automatic, Call::push_block)};
  if (name == "push") return {through_prodstream(task, Fold::automatic, Call::push)};
  if (name == "gather_all")
    return {through_prodstream(task, Fold::automatic, Call::push_block, Gather::all)};
  if (name == "raw") return {through_prodstream(task, Fold::off, Call::push_block)};
  if (name == "device") return {from_device(task, true)};
  if (name == "copied") return {from_device(task, false)};
  if (name == "reduce") return {reduce_each_state(task)};
  if (name == "ireduce") return sized(reduce_blocks, {480, 4000, 32000});
  if (name == "logs") return sized(sum_logs, {480, 4000, 32000});
  if (name == "all_logs") return {allreduce_logs(task)};
  if (name == "expert") return sized(expert_product, {240, 2000, 16000});
  if (name == "gather") return sized(gather_to_gpu, {(1 << 15) / width, (1 << 18) / width});
  if (name == "make") return {make_only(task)};
  if (name == "sends") return sized(bare_sends, {1 << 13, 1 << 15, 1 << 17});
  fail("'{}' is not a method", name);
}

struct Timed {
  std::string name;
  std::vector<Run> variants;
  std::vector<std::vector<double>> times = std::vector<std::vector<double>>(variants.size());
  std::optional<Answer> answer = {};

  void time_once(MPI_Comm comm) {
    for (std::size_t index = 0; index < variants.size(); ++index) {
      if (!variants[index]) continue;
      times[index].push_back(seconds_for(comm, [&] { answer = variants[index](); }));
    }
  }

  /// The best variant's median; infinite if none could run.
  [[nodiscard]] double seconds() const {
    double best = HUGE_VAL;
    for (const std::vector<double>& each : times) {
      if (!each.empty()) best = std::min(best, median(each));
    }
    return best;
  }
};

/// The relative error of an answer, against a product in 256 bits.
std::string error_of(const Answer& answer, const Workload& all_columns) {
  namespace mp = boost::multiprecision;
  using Wide = mp::number<mp::cpp_bin_float<256>, mp::et_off>;
  all_columns.make(answer.state, 1, all_columns.rows());
  Wide exact = 1;
  std::int64_t exponent = 0;
  for (int shift = 0; const double factor : std::span(all_columns.rows(), all_columns.width())) {
    exact = frexp(exact * factor, &shift);
    exponent += shift;
  }
  if (exact == 0) return answer.value.mantissa == 0 ? "exact" : "wrong";
  if (answer.value.mantissa == static_cast<double>(exact) && answer.value.exponent == exponent)
    return "exact";
  if (std::abs(answer.value.exponent - exponent) > 1 || answer.value.mantissa == 0) return "wrong";
  const Wide got =
      ldexp(Wide(answer.value.mantissa), static_cast<int>(answer.value.exponent - exponent));
  return fmt::format("{:.0e}", std::fabs(static_cast<double>(got / exact - 1)));
}

}  // namespace

void time_streams(Job& job, const std::string& description, int repeats) {
  const std::vector<std::string> parts = split(description, ',');
  std::map<std::string, std::string> settings{
      {"factors", "near-1"}, {"op", "product"},
      {"cost", "0"},         {"delay-us", "0"},
      {"outputs", "1"},      {"methods", "push_block+push+reduce+ireduce+logs+expert+make"}};
  for (std::size_t i = 2; i < parts.size(); ++i) {
    const std::vector<std::string> pair = split(parts[i], '=');
    if (pair.size() != 2 || !settings.contains(pair[0])) fail("'{}' is not a setting", parts[i]);
    settings[pair[0]] = pair[1];
  }
  const std::map<std::string, Op> ops{
      {"product", Op::product}, {"log_product", Op::log_product}, {"sum", Op::sum}};
  if (parts.size() < 2 || !ops.contains(settings["op"])) fail("'{}' is not a case", description);
  const auto states = static_cast<std::int64_t>(std::stod(parts[0]));
  const auto width = static_cast<std::int64_t>(std::stod(parts[1]));
  if (states < 1 || width < 1) fail("'{}' has no factors", description);
  const int rank = mpi::rank_in(job.workers());
  const int ranks = mpi::size_of(job.workers());
  const int cost = std::stoi(settings["cost"]);
  const Workload workload(settings["factors"], rank * width, width, cost,
                          std::stod(settings["delay-us"]) * 1e-6);
  const Task task{job,    job.workers(),          rank,     ranks,
                  states, ops.at(settings["op"]), workload, std::stoi(settings["outputs"])};

  if (rank == 0)
    fmt::print(
        "\nstreams {} on {} workers\n  method      seconds  G factors/s  first/this  error\n",
        description, ranks);
  const std::vector<std::string> names = split(settings["methods"], '+');
  std::vector<Timed> methods;
  methods.reserve(names.size());
  for (const std::string& name : names) methods.push_back({name, variants_of(name, task)});
  // The methods take turns, so that a machine's drift hits all alike.
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (Timed& method : methods) method.time_once(task.comm);
  }
  double first_seconds = 0;
  for (const Timed& method : methods) {
    const std::string& name = method.name;
    const std::optional<Answer>& answer = method.answer;
    const double seconds = method.seconds();
    if (rank != 0) continue;
    if (seconds == HUGE_VAL) {
      fmt::print("  {:<10} not run: it needs a GPU or a second worker\n", name);
      continue;
    }
    if (first_seconds == 0) first_seconds = seconds;
    fmt::print(
        "  {:<10} {:8.6f} {:12.3f} {:11.2f}  {}\n", name, seconds,
        static_cast<double>(states * width * ranks) / seconds / 1e9, seconds / first_seconds,
        answer ? error_of(*answer, Workload(settings["factors"], 0, width * ranks, cost)) : "-");
    std::fflush(stdout);
  }
}

}  // namespace prodstream::detail::bench
