#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace prodstream::detail {

/// Where a run called sync(). It is stored with the run's facts, so that a resumed loop that skips
/// the stored states gets them back in the same generations.
///
/// The text "4000x2 500x3" says that two syncs took 4000 states each, and then three or more took
/// 500. A list that would be too long ends in "?".
class SyncPoints {
 public:
  SyncPoints() = default;
  /// It reads as far as the text is well formed.
  explicit SyncPoints(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// Adds a sync of so many states. Returns whether the stored text needs to be replaced, which for
  /// generations of one size is seldom.
  bool add(std::int64_t states);

  [[nodiscard]] bool empty() const { return runs_.empty(); }
  [[nodiscard]] bool cut_short() const { return cut_short_; }
  /// How many states the sync with this number, from 0, is known to have taken.
  [[nodiscard]] std::optional<std::int64_t> known(std::int64_t number) const;
  /// The same if the run went on with generations of its last size.
  [[nodiscard]] std::optional<std::int64_t> expected(std::int64_t number) const;

 private:
  struct Run {
    std::int64_t states = 0;
    std::int64_t syncs = 0;
  };

  std::vector<Run> runs_;
  bool cut_short_ = false;
};

}  // namespace prodstream::detail
