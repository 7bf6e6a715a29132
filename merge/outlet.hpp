#pragma once

#include "common/transport/shared_window.hpp"

namespace prodstream::detail {

/// Where a group's merged states go. Each process that merges has its own.
class Outlet {
 public:
  virtual ~Outlet() = default;

  /// Whether a range that ends here could be delivered now, without waiting.
  virtual bool has_room(std::int64_t end) = 0;
  /// Where to merge a range that has room.
  virtual const Ring& place(Range range) = 0;
  virtual void deliver(Range /*range*/) {}
  /// Every state below `end` has been delivered, by whomever.
  virtual void all_delivered(std::int64_t /*end*/) {}
};

/// For a group on the aggregator's node, which merges straight into the window.
class WindowOutlet : public Outlet {
 public:
  WindowOutlet(std::byte* window, const WindowPlace& place, const RowShape& shape,
               std::int64_t origin)
      : limit_(WindowPlace::limit(window)),
        delivered_(place.delivered(window)),
        ring_(place.ring(window, shape, origin)) {}

  bool has_room(std::int64_t end) override { return end <= limit_; }
  const Ring& place(Range /*range*/) override { return ring_; }
  void all_delivered(std::int64_t end) override { delivered_.raise_to(end); }

 private:
  const Counter& limit_;
  Counter& delivered_;
  Ring ring_;
};

}  // namespace prodstream::detail
