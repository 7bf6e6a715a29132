#include "aggregator/check.hpp"

#include <map>

#include "aggregator/mpi_library.hpp"
#include "aggregator/reduce/reducer.hpp"
#include "common/clock.hpp"
#include "common/fail.hpp"
#include "common/mpi/worker_channels.hpp"
#include "common/node.hpp"
#include "common/text.hpp"
#include "merge/node_merge.hpp"

namespace prodstream::detail {
namespace {

struct Node {
  std::vector<int> workers;
  int gpus = 0;
};

struct Findings {
  AggregatorOptions options;  ///< The program's.
  std::vector<int> gpus;      ///< On each worker's node.
  double bytes_a_second = 0;  ///< With every worker sending frames at once.
};

Findings hear_workers(const Roster& roster) {
  Findings findings{.gpus = std::vector<int>(roster.workers().size())};
  std::size_t missing = findings.gpus.size();
  std::int64_t bytes = 0;
  double start = 0;
  WorkerChannels channels(roster);
  while (missing > 0 || !channels.idle()) {
    const bool worked =
        channels.receive([&](int worker, const auto& request, const Bytes& message) {
          if (const auto* given = std::get_if<protocol::Start>(&request)) {
            findings.options = given->options;
          } else if (const auto* checked = std::get_if<protocol::Checked>(&request)) {
            findings.gpus[worker] = checked->gpus;
            --missing;
          } else {
            if (bytes == 0) start = now();
            bytes += std::ssize(message);
            channels.reply(worker, protocol::Room{});
          }
        });
    channels.send();
    if (!channels.deaths().empty()) fail("a rank died during the check");
    if (!worked) std::this_thread::yield();
  }
  findings.bytes_a_second = static_cast<double>(bytes) / (now() - start);
  return findings;
}

/// Prints each node, and returns those with GPUs that the aggregator could stand on instead.
std::string print_nodes(const Roster& roster, const std::vector<int>& gpus) {
  const std::string own_host = roster.host(roster.rank());
  std::map<std::string, Node> nodes{{own_host, {.gpus = count_gpus()}}};
  for (std::size_t worker = 0; worker < gpus.size(); ++worker) {
    Node& node = nodes[roster.host(roster.workers()[worker])];
    node.workers.push_back(roster.workers()[worker]);
    node.gpus = std::max(node.gpus, gpus[worker]);
  }
  std::string elsewhere;
  for (const auto& [host, node] : nodes) {
    fmt::print("node {}: {} GPUs; workers: {}{}\n", printable(host), node.gpus,
               node.workers.empty() ? "none" : format_ranks(node.workers),
               host == own_host ? fmt::format("; aggregator: rank {}", roster.rank()) : "");
    if (node.gpus > 0 && host != own_host) elsewhere = printable(host);
  }
  return elsewhere;
}

}  // namespace

void run_check(const Roster& roster, const AggregatorOptions& options) {
  const Findings findings = hear_workers(roster);
  const std::string gpu = open_reducer(parse_device(options.over(findings.options).device))->gpu();
  const std::string gpu_host = print_nodes(roster, findings.gpus);
  fmt::print("reducer: {}\n", gpu.empty() ? "CPU" : gpu);
  if (gpu.empty() && !gpu_host.empty()) {
    fmt::print("  to do: to use a GPU, list {} last in the hostfile, with one slot\n", gpu_host);
  }
  fmt::print("aggregator's cores: {}\n", count_cores());
  if (count_cores() < 3) {
    fmt::print("  to do: it has three busy threads; give it three cores or use --bind-to none\n");
  }
  fmt::print("MPI: {}\nCUDA-aware: no need, since MPI is given only host memory\n", mpi_library());

  const std::vector<std::vector<int>>& groups = roster.groups();
  const auto sending = std::ranges::count_if(groups, [&](const std::vector<int>& group) {
    return !roster.share_node(roster.workers()[group.front()], roster.rank());
  });
  fmt::print("groups that merge: {}, of which {} send to the aggregator\n", groups.size(), sending);
  if (Memory::share(NodeMerge::control_bytes + NodeMerge::ring_bytes).id() == Memory::unshared) {
    fmt::print("  to do: ranks cannot merge on this node; raise kernel.shmmax and kernel.shmall\n");
  }
  fmt::print("rate into the aggregator: {:.2f} GB/s", findings.bytes_a_second / 1e9);
  if (sending > 0) {
    fmt::print(", or {:.3g} folded states/s",
               findings.bytes_a_second / 16 / static_cast<double>(sending));
  }
  fmt::print("\n");
}

}  // namespace prodstream::detail
