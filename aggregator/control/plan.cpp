#include "aggregator/control/plan.hpp"

#include <algorithm>
#include <numeric>

#include "common/fail.hpp"
#include "common/text.hpp"

namespace prodstream::detail {
namespace {

void require_agreement(std::span<const protocol::Open> opens, std::span<const int> ranks) {
  const protocol::Open& first = opens.front();
  for (std::size_t worker = 1; worker < opens.size(); ++worker) {
    const protocol::Open& other = opens[worker];
    std::vector<Difference> found;
    if (first.info != other.info) found = differences(first.info, other.info);
    const auto compare = [&](const char* what, auto a, auto b) {
      if (a != b) found.push_back({what, fmt::to_string(a), fmt::to_string(b)});
    };
    compare("fold", name_of(first.fold), name_of(other.fold));
    compare("gather", name_of(first.gather), name_of(other.gather));
    compare("random", first.random, other.random);
    compare("number of outputs", first.widths.size(), other.widths.size());
    compare("number of shards", first.shards, other.shards);
    if (found.empty()) continue;
    fail("rank {} opened the stream with other options than rank {}: its {} is {}, not {}",
         ranks[worker], ranks.front(), found[0].what, found[0].second, found[0].first);
  }
}

void add_up_widths(StreamPlan& plan, std::span<const protocol::Open> opens) {
  StreamInfo& info = plan.info;
  for (const protocol::Open& open : opens) {
    plan.widths.push_back(std::reduce(open.widths.begin(), open.widths.end()));
    plan.contributors += plan.widths.back() > 0 ? 1 : 0;
    for (std::size_t output = 0; output < info.named_outputs.size(); ++output) {
      info.named_outputs[output].total_width += open.widths[output];
    }
  }
  const std::int64_t total = std::reduce(plan.widths.begin(), plan.widths.end());
  if (info.total_width >= 0 && info.total_width != total) {
    fail("the widths of stream '{}' add up to {} over {} ranks, but its total_width is {}",
         info.name, total, opens.size(), info.total_width);
  }
  if (total == 0 && !info.parameter_names.empty()) {
    fail("stream '{}' has parameters, but no rank has a row to push them with", info.name);
  }
  info.total_width = total;
}

/// A group's folding ranks become one source. Each other rank is a source of its own.
void add_group(StreamPlan& plan, std::span<const protocol::Open> opens, std::span<const int> ranks,
               const std::vector<int>& group) {
  SourcePlan merged{.shape = plan.reduced_shape(), .rings_id = opens[group.front()].rings_id};
  merged.shape.parameters = plan.info.carried_parameters();
  const bool shares = merged.rings_id != Memory::unshared;
  const bool merges = shares && can_merge(merged.shape, std::ssize(group));
  plan.too_large_to_merge |= shares && !merges;
  for (const int worker : group) {
    if (plan.widths[worker] == 0) continue;
    const protocol::Open& open = opens[worker];
    const bool folds = open.fold != Fold::off || open.weighted;
    if (folds && merges) {
      merged.ranks.push_back(ranks[worker]);
      continue;
    }
    SourcePlan& own = plan.sources.emplace_back(SourcePlan{{ranks[worker]}, merged.shape});
    own.shape.folded = folds;
    for (std::size_t output = 0; output < open.widths.size(); ++output) {
      own.shape.parts[output].width = open.widths[output];
    }
  }
  if (!merged.ranks.empty()) plan.sources.push_back(std::move(merged));
}

}  // namespace

RowShape StreamPlan::reduced_shape() const {
  RowShape shape;
  for (const OutputInfo& output : info.outputs()) shape.parts.push_back({output.op});
  return shape;
}

StreamPlan plan_stream(std::span<const protocol::Open> opens, std::span<const int> ranks,
                       const std::vector<std::vector<int>>& groups, std::int64_t memory,
                       std::int64_t block_states) {
  require_agreement(opens, ranks);
  const protocol::Open& first = opens.front();
  StreamPlan plan{.info = first.info,
                  .gather = first.gather,
                  .random = first.random,
                  .scheduled = first.shards > 0,
                  .audited = first.audited,
                  .is_study = first.is_study,
                  .uses_gpu = std::ranges::any_of(opens, &protocol::Open::uses_gpu),
                  .contributors = first.shards};
  for (std::int64_t shard = 0; shard < first.shards; ++shard) {
    plan.sources.push_back(
        {{}, protocol::shard_shape(first.info, first.fold, first.shards, shard)});
  }
  for (const protocol::Open& open : opens) plan.hints.push_back({open.first_piece, open.uses_gpu});
  if (!plan.scheduled) {
    add_up_widths(plan, opens);
    for (const std::vector<int>& group : groups) add_group(plan, opens, ranks, group);
    // The first source carries the parameters for all.
    for (std::size_t source = 1; source < plan.sources.size(); ++source) {
      plan.sources[source].shape.parameters = 0;
    }
  }
  size_buffers(plan, std::ssize(opens), memory, block_states);
  return plan;
}

}  // namespace prodstream::detail
