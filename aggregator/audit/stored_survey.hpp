#pragma once

#include <array>
#include <map>

#include "aggregator/store/store.hpp"

namespace prodstream::detail {

/// Finds the stored states that would best show a change in the data or the code.
class StoredSurvey {
 public:
  explicit StoredSurvey(const StreamInfo& info);

  /// Give it each stored chunk, in order, before any other call.
  void see(const Chunk& chunk);

  /// Where workers that push in order have to start, so that they pass the last informative states.
  /// It is the number of stored states if there is none.
  [[nodiscard]] std::int64_t last_informative(const Store& store) const;
  /// States of each kind from anywhere, for a model. The most informative come first.
  [[nodiscard]] std::vector<std::int64_t> of_each_kind(const Store& store,
                                                       std::int64_t best_state) const;

  /// A magnitude that is small among an output's sums, but not by chance; or 0.
  [[nodiscard]] Result small_sum(std::size_t output) const;

 private:
  enum Kind { nan, zero, infinite, finite };
  /// The first and the last states of a kind, and a few from all over.
  struct Examples {
    std::int64_t first = -1;
    std::int64_t last = -1;
    std::map<std::uint64_t, std::int64_t> drawn;  ///< By a hash, of which it keeps the least.

    void add(std::int64_t state);
  };

  [[nodiscard]] Kind kind_of(const Chunk& chunk, std::int64_t index) const;
  [[nodiscard]] Kind kind_of(const Store& store, std::int64_t state) const;
  [[nodiscard]] std::int64_t scale_of(std::size_t output, const Result& result) const;
  [[nodiscard]] std::int64_t small_scale(std::size_t output) const;
  [[nodiscard]] std::vector<std::int64_t> edges(const Store& store, std::int64_t centre) const;

  const StreamInfo& info_;
  std::vector<OutputInfo> outputs_;
  std::int64_t stored_states_ = 0;
  /// For each output, how many finite results other than 0 have each scale_of().
  std::vector<std::map<std::int64_t, std::int64_t>> scales_;
  std::array<Examples, 4> examples_;
  std::int64_t finest_state_ = -1;  ///< It has the first output's least scale.
};

}  // namespace prodstream::detail
