#pragma once

#include "common/sync_points.hpp"

namespace prodstream::detail {

/// Decides where each sync() ends: at the last pushed state, or, until a resumed run has pushed,
/// where the stored run's did. Its calls throw an Error if that is not recorded.
class SyncCursor {
 public:
  SyncCursor() = default;
  SyncCursor(std::int64_t first_state, std::string_view stored_points)
      : first_state_(first_state), stored_(stored_points) {}

  [[nodiscard]] std::int64_t synced() const { return synced_; }
  /// The end of a sync that names none. `next_state` is 0 until the program has pushed a state.
  std::int64_t plain_end(std::int64_t next_state);
  void advance(std::int64_t end);
  /// Call it at the first push. A program that took one generation for all that is stored would
  /// go on from the wrong results.
  void require_all_replayed() const;

 private:
  std::int64_t first_state_ = 0;
  SyncPoints stored_;
  std::int64_t synced_ = 0;
  std::int64_t syncs_ = 0;
  bool as_stored_ = true;  ///< Whether each sync so far ended where the stored run's did.
  bool replayed_ = false;  ///< Whether, besides, one got its end from there.
  bool gave_all_ = false;  ///< Whether one has given all states before the first instead.
};

}  // namespace prodstream::detail
