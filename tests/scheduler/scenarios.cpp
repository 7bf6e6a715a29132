#include "tests/scheduler/scenarios.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace prodstream::detail::simulation {
namespace {

constexpr double within_3_percent = 1 / 1.03;
constexpr double within_10_percent = 1 / 1.1;
constexpr double usual_rate = 1e5;

using Nodes = std::vector<Node>;

double log_uniform(std::mt19937_64& random, double low, double high) {
  return low * std::pow(high / low, std::uniform_real_distribution<double>()(random));
}

Nodes even(int workers, double rate = usual_rate) { return Nodes(workers, {.rate = rate}); }

Nodes half_slower(int workers, double times) {
  Nodes nodes = even(workers);
  for (int id = 0; id < workers; id += 2) nodes[id].rate /= times;
  return nodes;
}

Nodes twentyfold(int workers, std::mt19937_64& random, double rate = usual_rate) {
  Nodes nodes(workers);
  for (Node& node : nodes) node.rate = log_uniform(random, rate / 20, rate);
  nodes.front().rate = rate / 20;
  nodes.back().rate = rate;
  return nodes;
}

/// The fast turn slow and the slow turn fast, each at its own time before `latest`.
Nodes changing(int workers, std::mt19937_64& random, double latest) {
  Nodes nodes = twentyfold(workers, random);
  for (Node& node : nodes) {
    node.changes_at = log_uniform(random, latest / 4, latest);
    node.later_rate = usual_rate * usual_rate / 20 / node.rate;
  }
  return nodes;
}

Nodes quarter_failing(int workers, double stalls_at, double lost_at = never) {
  Nodes nodes = even(workers);
  for (int id = 0; id < workers; id += 4) {
    nodes[id] = {.rate = usual_rate, .changes_at = stalls_at, .later_rate = 0, .lost_at = lost_at};
  }
  return nodes;
}

/// Gives the scenario the states for about `seconds`, and a window for `window_seconds`.
Scenario lasting(double seconds, Scenario scenario, double window_seconds = never) {
  double work = 0;
  for (const Node& node : scenario.nodes) work += node.work_by(seconds) / scenario.shards;
  scenario.states = std::llround(work);
  if (window_seconds != never) {
    scenario.window = std::llround(work / seconds * window_seconds);
    scenario.stored_block = std::max<std::int64_t>(1, scenario.window / 8);
  }
  return scenario;
}

Scenario distant(Scenario scenario) {
  scenario.latency = scenario.poll = 1e-3;
  return scenario;
}

/// The cost of a state rises a hundredfold over the run, around a mean of 1.
Scenario rising_cost(Scenario scenario) {
  scenario.cost_below = [states = static_cast<double>(scenario.states)](std::int64_t state) {
    return states * std::pow(100, static_cast<double>(state) / states) / 99;
  };
  return scenario;
}

/// In each of four stretches, the last tenth of the states costs fifty times as much as the rest.
Scenario jumping_cost(Scenario scenario) {
  scenario.cost_below = [period = scenario.states / 4](std::int64_t state) {
    const std::int64_t costly = state / period * (period / 10) +
                                std::max<std::int64_t>(0, state % period - (period - period / 10));
    return static_cast<double>(state + 49 * costly) / 5.9;
  };
  return scenario;
}

}  // namespace

std::vector<Case> standard_cases(int workers, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const Nodes mixed = twentyfold(workers, random);
  const int few_shards = std::max(2, workers / 8);
  const int many_shards = std::min(workers * 13 / 2, 1 << 16);
  std::vector<Case> cases;
  const auto add = [&](const char* name, Scenario scenario, double least = within_10_percent) {
    scenario.name = name;
    cases.push_back({std::move(scenario), least});
  };

  add("even", lasting(2, {.nodes = even(workers)}), within_3_percent);
  add("even, 1 ms latency", distant(lasting(2, {.nodes = even(workers)})), within_3_percent);
  add("even, 10 ns states", lasting(2, {.nodes = even(workers, 1e8)}), within_3_percent);
  add("even, 0.2 s window", lasting(3, {.nodes = even(workers)}, 0.2), within_3_percent);
  add("half 4x slower", lasting(2, {.nodes = half_slower(workers, 4)}));
  add("20x", lasting(2, {.nodes = mixed}));
  add("20x, 20 s", lasting(20, {.nodes = mixed}, 4));
  add("20x, 1 ms latency", distant(lasting(2, {.nodes = mixed})));
  add("20x, 5 ms states", lasting(2, {.nodes = twentyfold(workers, random, 200)}));
  add("20x, 1 min states", lasting(7200, {.nodes = twentyfold(workers, random, 1.0 / 60)}));
  add("20x, 20 ms window", lasting(2, {.nodes = mixed}, 0.02));
  add("20x, 20 ms window, 1 ms latency", distant(lasting(2, {.nodes = mixed}, 0.02)));
  add("20x, 5 ms states, 0.1 s window",
      lasting(2, {.nodes = twentyfold(workers, random, 200)}, 0.1));
  add("20x, noisy", lasting(3, {.nodes = mixed, .jitter = 0.5}, 1));
  add("20x changing", lasting(2, {.nodes = changing(workers, random, 2)}));
  add("20x changing, 0.2 s window", lasting(3, {.nodes = changing(workers, random, 3)}, 0.2));
  add("20x, rising cost", rising_cost(lasting(3, {.nodes = mixed})));
  add("20x, jumping cost", jumping_cost(lasting(5, {.nodes = mixed})));
  add("even, a state each", {.nodes = even(workers, 0.1), .states = workers, .jitter = 0},
      within_3_percent);
  add("20x, a state each", {.nodes = twentyfold(workers, random, 1), .states = workers}, 0.6);
  add("stall at once", lasting(2, {.nodes = quarter_failing(workers, 0)}));
  add("stall midway, 1 s window", lasting(5, {.nodes = quarter_failing(workers, 2)}, 1));
  add("lost midway", lasting(2, {.nodes = quarter_failing(workers, 1, 1.1)}));

  const auto sharded = [](Nodes nodes, int shards, double loading) {
    return Scenario{.nodes = std::move(nodes), .shards = shards, .loading = loading};
  };
  add("few shards, 20x", lasting(3, sharded(mixed, few_shards, 0.02)));
  add("few shards, changing",
      lasting(10, sharded(changing(workers, random, 10), few_shards, 0.05), 4));
  // The window is too short to take turns in, so whole workers must add up to equal speeds.
  add("few shards, costly loads",
      lasting(30, sharded(half_slower(workers, 4), few_shards, 0.3), 0.5), 0.75);
  add("a shard each, noisy",
      lasting(10, {.nodes = even(workers), .shards = workers, .loading = 0.1, .jitter = 0.5}, 1));
  add("a shard each, 20x, 1 s window", lasting(10, sharded(mixed, workers, 0.02), 1));
  add("a shard each, changing", lasting(3, sharded(changing(workers, random, 3), workers, 0.01)));
  add("a shard each, half slower", lasting(3, sharded(half_slower(workers, 4), workers, 0.05)));
  add("a shard each, even", lasting(3, sharded(even(workers), workers, 0.1), 1), within_3_percent);
  add("a shard each, 20x", lasting(3, sharded(mixed, workers, 0.02)));
  add("a shard each, 20x, free loads", lasting(3, sharded(mixed, workers, 1e-6), 0.5));
  add("a shard each, 20x, 0.2 s loads", lasting(30, sharded(mixed, workers, 0.2)));
  add("a shard each, stall at once",
      lasting(3, sharded(quarter_failing(workers, 0), workers, 0.02)));
  add("many shards, even", lasting(10, sharded(even(workers), many_shards, 0.005)),
      within_3_percent);
  add("many shards, 20x", lasting(10, sharded(mixed, many_shards, 0.005), 4));
  return cases;
}

Scenario random_scenario(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto count = [&](double most) {
    return static_cast<int>(log_uniform(random, 1, most + 1));
  };
  const auto one_in = [&](unsigned odds) { return random() % odds == 0; };

  Scenario scenario;
  const double rate = log_uniform(random, 1e-2, 1e8);
  scenario.nodes = twentyfold(count(24), random, rate);
  scenario.shards = count(24);
  scenario.first_state = one_in(2) ? 0 : count(1e6) * std::int64_t{1'000'000};
  scenario.states = scenario.first_state + count(500) - 1;
  scenario.window = count(1000);
  scenario.stored_block = count(static_cast<double>(scenario.window));
  scenario.largest_piece = count(1000);
  scenario.loading = one_in(3) ? 0 : log_uniform(random, 1e-2, 1e2) / rate;
  scenario.latency = log_uniform(random, 1e-6, 1e-3);
  scenario.jitter = one_in(2) ? 0 : 0.9;

  const double seconds = scenario.ideal_seconds();
  const Node& survivor = scenario.nodes[random() % scenario.nodes.size()];
  for (Node& node : scenario.nodes) {
    if (&node == &survivor || one_in(2)) continue;
    node.changes_at = one_in(3) ? 0 : log_uniform(random, seconds / 100, seconds * 10);
    node.later_rate = one_in(2) ? 0 : log_uniform(random, rate / 1000, rate);
    if (node.later_rate == 0 && one_in(2)) node.lost_at = 2 * node.changes_at;
  }
  return scenario;
}

}  // namespace prodstream::detail::simulation
