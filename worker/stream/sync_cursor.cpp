#include "worker/stream/sync_cursor.hpp"

#include <algorithm>

#include "common/fail.hpp"

namespace prodstream::detail {
namespace {

[[noreturn]] void refuse(std::string_view why) {
  fail(
      "this resumed run called sync() before its first push, {}. Say how far it has come with "
      "sync(end); an end of first_state() gives all the states before that",
      why);
}

}  // namespace

std::int64_t SyncCursor::plain_end(std::int64_t next_state) {
  if (next_state > 0) return std::max(next_state, synced_);
  if (gave_all_) refuse("more than once, and the stored run does not tell where its syncs ended");
  if (synced_ >= first_state_) return synced_;
  // A program that syncs before any push in a new run too asks for all that is stored.
  if (as_stored_ && stored_.known(0) != 0) {
    const std::optional<std::int64_t> states = stored_.expected(syncs_);
    if (!states && stored_.cut_short())
      refuse("and its generations changed their size too often to be stored");
    if (states && *states <= first_state_ - synced_) {
      replayed_ = true;
      return synced_ + *states;
    }
  }
  gave_all_ = true;
  return first_state_;
}

void SyncCursor::advance(std::int64_t end) {
  as_stored_ = as_stored_ && stored_.expected(syncs_) == end - synced_;
  replayed_ = replayed_ && as_stored_;
  synced_ = end;
  ++syncs_;
}

void SyncCursor::require_all_replayed() const {
  const std::int64_t next = stored_.known(syncs_).value_or(0);
  if (replayed_ && next > 0 && next <= first_state_ - synced_)
    refuse("but less often than the stored run did, so it has not had all the stored results");
}

}  // namespace prodstream::detail
