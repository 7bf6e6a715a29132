#include "aggregator/write/block_writer.hpp"

#include <algorithm>

#include "aggregator/log/log.hpp"
#include "aggregator/write/nan_cause.hpp"
#include "common/fail.hpp"
#include "kernels/simd.hpp"

namespace prodstream::detail {
namespace {

void log_times(const Block& block) {
  log::debug("block",
             fmt::format("states from {}: received {:.6f}-{:.6f}, copied {:.6f}-{:.6f}, reduced "
                         "until {:.6f}",
                         block.range.first, block.receiving.start, block.receiving.end,
                         block.copying.start, block.copying.end, block.reducing.end),
             {{"first_state", block.range.first},
              {"receive_start", block.receiving.start},
              {"receive_end", block.receiving.end},
              {"copy_start", block.copying.start},
              {"copy_end", block.copying.end},
              {"reduce_end", block.reducing.end}});
}

}  // namespace

BlockWriter::BlockWriter(const StreamPlan& plan, Store* store, const RunFacts& run,
                         Auditor& auditor, std::span<Result> all_results)
    : plan_(plan),
      store_(store),
      outputs_(plan.info.outputs()),
      tally_(plan.info),
      auditor_(auditor),
      results_(std::min(chunk_states(plan.info), plan.block_states) * outputs_.size()),
      all_results_(all_results) {
  if (store_ == nullptr) {
    if (all_results_.empty() && (plan.gather != Gather::none || plan.info.states == open_ended))
      kept_.resize(outputs_.size());
    return;
  }
  states_done_ = resumed_states_ = store_->open_stream(plan.info, run, [&](const Chunk& chunk) {
    tally_.add(chunk);
    auditor_.see_stored(chunk);
    copy_out(chunk);
  });
  auditor_.choose(tally_.summary().best_state);
}

Chunk BlockWriter::round(const WindowRings& rings, Range range) {
  const std::int64_t states = range.states();
  // Neither the journal nor the tally reads them.
  const bool logs_unused = kept_.empty() && all_results_.empty() && range.first >= resumed_states_;
  const auto rounding =
      logs_unused ? kernels::Rounding::without_derived_logs : kernels::Rounding::in_full;
  for (std::size_t output = 0; output < outputs_.size(); ++output) {
    kernels::round(outputs_[output].op, rings.reduced.source(output, range.first), states,
                   &results_[output * states], rounding);
  }
  Chunk chunk{range.first, states, std::span(results_).first(states * outputs_.size())};
  if (const std::int64_t carried = plan_.info.carried_parameters(); carried > 0) {
    chunk.parameters = std::span(rings.sources.front().parameters(range.first), states * carried);
  }
  return chunk;
}

void BlockWriter::write(const Block& block) {
  if (log::debugging()) log_times(block);
  const std::int64_t most = std::ssize(results_) / std::ssize(outputs_);
  std::int64_t state = block.range.first;
  for (const std::int64_t end = std::min(resumed_states_, block.range.end); state < end;) {
    const Chunk chunk = round(*block.rings, {state, std::min(state + most, end)});
    auditor_.compare(chunk);
    state += chunk.states;
  }
  for (; state < block.range.end; state += most) {
    const Chunk chunk = round(*block.rings, {state, std::min(state + most, block.range.end)});
    if (store_ != nullptr) store_->append(chunk);
    copy_out(chunk);
    for (std::size_t output = 0; output < kept_.size(); ++output) {
      const std::span<const Result> results = chunk.output(output);
      kept_[output].insert(kept_[output].end(), results.begin(), results.end());
    }
    const std::int64_t earlier_nans = tally_.nans();
    tally_.add(chunk);
    // The tally counts those of the first output only.
    if (tally_.nans() > earlier_nans || outputs_.size() > 1) explain_nans(*block.rings, chunk);
    states_done_ += chunk.states;
  }
}

void BlockWriter::copy_out(const Chunk& chunk) {
  for (std::size_t output = 0; output < outputs_.size() && !all_results_.empty(); ++output) {
    std::ranges::copy(chunk.output(output),
                      &all_results_[output * plan_.info.states + chunk.first_state]);
  }
}

void BlockWriter::explain_nans(const WindowRings& rings, const Chunk& chunk) {
  for (std::size_t index = 0; index < chunk.results.size() && nans_to_explain_ > 0; ++index) {
    if (!std::isnan(chunk.results[index].mantissa)) continue;
    const std::size_t output = index / chunk.states;
    const std::int64_t state = chunk.first_state + static_cast<std::int64_t>(index) % chunk.states;
    const NanCause cause = find_nan_cause(plan_, rings, output, state);
    const std::string& name = outputs_[output].name;
    log::warning(
        "nan",
        fmt::format("{}state {} is NaN: {}{}",
                    name.empty() ? "" : fmt::format("output '{}' of ", name), state, cause.text,
                    --nans_to_explain_ == 0 ? "; later ones are only counted" : ""),
        {{"stream", plan_.info.name}, {"state", state}, {"ranks", cause.ranks}});
  }
}

void BlockWriter::read_kept(Range range, Bytes& out) {
  if (kept_.empty()) fail("sync() reads the stored results, so it cannot go with --no-output");
  for (const auto& results : kept_)
    append(out, results.data() + (range.first - first_kept_), range.states());
  // No later sync reads these again. Waiting until they are half of all keeps the moving short.
  const std::int64_t used = range.end - first_kept_;
  if (plan_.gather != Gather::none || 2 * used < std::ssize(kept_.front())) return;
  for (auto& results : kept_) results.erase(results.begin(), results.begin() + used);
  first_kept_ = range.end;
}

void BlockWriter::read(Range range, Bytes& out) {
  if (range.first < first_kept_ || range.end < range.first || range.end > states_done_) {
    fail("a worker asked for results that are not there");
  }
  if (!all_results_.empty()) {
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      append(out, all_results_.data() + output * plan_.info.states + range.first, range.states());
    }
    return;
  }
  if (store_ == nullptr) return read_kept(range, out);
  const std::size_t start = out.size();
  out.resize(start + range.states() * outputs_.size() * sizeof(Result));
  store_->read(range.first, range.end, [&](const Chunk& chunk) {
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      const std::size_t place = output * range.states() + (chunk.first_state - range.first);
      std::memcpy(&out[start + place * sizeof(Result)], chunk.output(output).data(),
                  chunk.states * sizeof(Result));
    }
  });
}

}  // namespace prodstream::detail
