#include "worker/stream/fetch.hpp"

#include "worker/job/peers.hpp"

namespace prodstream::detail {
namespace {

bool is_root(const Link& link) { return worker_index(link) == 0; }

[[noreturn]] void lack_memory(Link& link, std::int64_t states) {
  link.ending().fail_job(
      "there is too little memory to gather {} states; read the results file instead", states);
}

/// The results of `range`, output by output.
void fetch_part(Link& link, Range range, Gather gather, std::span<Result> part) {
  const int bytes = mpi::as_count(std::ssize(std::as_bytes(part)));
  if (is_root(link)) {
    link.send(protocol::Fetch{range});
    Bytes message;
    link.wait_until([&] { return link.take<protocol::Fetched>(&message).has_value(); });
    std::memcpy(static_cast<void*>(part.data()),
                protocol::body_of<protocol::Fetched>(message).data(), bytes);
  }
  if (gather == Gather::all) broadcast_bytes(link, std::as_writable_bytes(part));
}

}  // namespace

bool receives_results(const Link& link, Gather gather) {
  return gather == Gather::all || (gather == Gather::root && is_root(link));
}

std::vector<Result> reserve_results(Link& link, std::int64_t states) try {
  std::vector<Result> room;
  room.reserve(states);
  return room;
} catch (const std::bad_alloc&) {
  lack_memory(link, states);
}

Results copy_results(Link& link, const StreamOptions& options, int results_id,
                     std::vector<Result> room) try {
  Results copied{0, std::move(room)};
  if (!receives_results(link, options.gather)) return copied;
  const auto* next = reinterpret_cast<const Result*>(link.memory().results(results_id));
  copied.results.assign(next, next + options.states);
  for (const Output& output : options.outputs) {
    copied.outputs[output.name].assign(next, next + options.states);
    next += options.states;
  }
  return copied;
} catch (const std::bad_alloc&) {
  lack_memory(link, options.states);
}

Results fetch_results(Link& link, const StreamOptions& options, Range range, Gather gather,
                      std::vector<Result> room) try {
  Results fetched{range.first, std::move(room)};
  if (!receives_results(link, gather)) return fetched;
  fetched.results.reserve(range.states());
  for (const Output& output : options.outputs) fetched.outputs[output.name].reserve(range.states());

  const std::int64_t outputs = std::max<std::int64_t>(std::ssize(options.outputs), 1);
  const std::int64_t part_states = 1 + (1 << 16) / outputs;
  std::vector<Result> part;
  for (std::int64_t first = range.first; first < range.end; first += part_states) {
    const std::int64_t states = std::min(part_states, range.end - first);
    if (options.outputs.empty()) {
      fetched.results.resize(fetched.results.size() + states);
      fetch_part(link, {first, first + states}, gather, std::span(fetched.results).last(states));
      continue;
    }
    part.resize(states * outputs);
    fetch_part(link, {first, first + states}, gather, part);
    fetched.results.insert(fetched.results.end(), part.begin(), part.begin() + states);
    for (auto next = part.begin(); const Output& output : options.outputs) {
      std::vector<Result>& results = fetched.outputs[output.name];
      results.insert(results.end(), next, next + states);
      next += states;
    }
  }
  return fetched;
} catch (const std::bad_alloc&) {
  lack_memory(link, range.states());
}

}  // namespace prodstream::detail
