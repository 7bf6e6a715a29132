#include "worker/job/stream_slot.hpp"

#include <utility>

#include "common/clock.hpp"

namespace prodstream::detail {

void StreamSlot::closed() {
  name_.reset();
  stream_ = nullptr;
}

bool StreamSlot::pass_on_if_due() {
  constexpr double every_seconds = 0.1;
  if (stream_ == nullptr || now() - passed_on_at_ < every_seconds) return false;
  passed_on_at_ = now();
  stream_->flush();
  stream_->drain();
  return true;
}

bool StreamSlot::complete_deferred_close(double seconds) {
  const auto resume = std::exchange(deferred_, nullptr);
  if (!resume || resume(seconds)) return true;
  deferred_ = resume;
  return false;
}

}  // namespace prodstream::detail
