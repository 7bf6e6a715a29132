#include "aggregator/window/window_rings.hpp"

#include "common/fail.hpp"
#include "common/text.hpp"

namespace prodstream::detail {

WindowRings::WindowRings(const StreamPlan& plan, std::int64_t origin, bool shared,
                         std::shared_ptr<Memory>& kept)
    : dense_bytes(plan.window.dense) {
  const auto bytes = static_cast<std::size_t>(plan.window.bytes());
  if (!kept || kept->bytes() < bytes || (shared && kept->id() == Memory::unshared)) {
    kept.reset();
    try {
      kept = std::make_shared<Memory>(shared ? Memory::share(bytes) : Memory::allocate(bytes));
    } catch (const std::bad_alloc&) {
      fail("the aggregator has too little memory for a buffer of {}; lower --memory",
           format_size(static_cast<double>(bytes)));
    }
  }
  memory = kept;
  // Steps from other nodes come no faster than the processor finds their pages.
  if (plan.uses_gpu || (!plan.scheduled && !shared)) memory->prefer_huge_pages(dense_bytes);
  for (const SourcePlan& source : plan.sources) {
    sources.push_back(source.place.ring(memory->data(), source.shape, origin));
    source.place.delivered(memory->data()) = origin;
  }
  reduced = plan.needs_reducer() ? plan.reduced.ring(memory->data(), plan.reduced_shape(), origin)
                                 : sources.front();
}

std::vector<Source> WindowRings::sources_of(std::size_t output, std::int64_t state) const {
  std::vector<Source> parts;
  parts.reserve(sources.size());
  for (const Ring& ring : sources) parts.push_back(ring.source(output, state));
  return parts;
}

}  // namespace prodstream::detail
