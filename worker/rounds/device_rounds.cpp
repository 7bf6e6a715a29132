// Rounds whose rows lie in device memory. They are all folded first, and then reduced in steps.

#include "common/transport/owned_ring.hpp"
#include "worker/rounds/rounds.hpp"
#include "worker/rounds/rows.hpp"

namespace prodstream::detail {

using rounds::Kind;

void Rounds::allreduce(Kind kind, const DeviceRows& rows, const RoundOptions& options,
                       std::span<const std::int64_t> powers, Result* results) {
  if (results_for(kind, rows.states, options) == 0 || rows.width == 0) {
    return allreduce(kind, {}, rows.states, options, powers, results);
  }
  const CallScope in_call(link_);
  rounds::Call call = begin(kind);
  call.states = rows.states;
  call.width = rows.width;
  const RowPlan& plan = describe(call, options, powers);

  const Encoding encoding{plan.shape(), options.weights, powers.empty() ? nullptr : powers.data()};
  OwnedRing folded(encoding.shape, 0, rows.states);
  try {
    rows.reader->encode(rows, encoding,
                        [&](Range run, const Ring& from) { copy_states(from, run, *folded); });
  } catch (const Error& error) {
    link_.ending().fail_call("cannot {}: {}", name_of(kind), error.what());
  }
  reduce_rows(steps(call), call, plan, {.folded = &*folded}, results);
}

Results Rounds::allreduce(const DeviceRows& rows, const RoundOptions& options,
                          std::span<const std::int64_t> powers) {
  std::vector<Result> results(results_for(Kind::allreduce, rows.states, options));
  allreduce(Kind::allreduce, rows, options, powers, results.data());
  return by_outputs(options, std::move(results));
}

}  // namespace prodstream::detail
