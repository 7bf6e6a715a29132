#pragma once

#include "models/likelihood/sums/pass.hpp"
#include "models/likelihood/sums/pass_request.hpp"

namespace prodstream::detail {
class Rounds;
}

namespace prodstream::detail::likelihood {

/// Rows that are spread over a job's workers. They are numbered through, in the workers' order.
class Shares {
 public:
  /// Collective. It fails the job if all workers hold the same rows.
  Shares(Rounds& rounds, const Density& density, const Columns& own);

  [[nodiscard]] std::int64_t all_rows() const { return all_rows_; }
  /// Those of these rows that this worker holds, by its own numbers.
  [[nodiscard]] RowChoice own_part(const RowChoice& rows) const;
  /// Collective. It fails the job unless all workers call this term, at the same points.
  void merge(std::span<const double> points, std::span<BinnedSum> sums) const;

 private:
  Rounds& rounds_;
  std::uint64_t digest_;  ///< Of the formula and of all shares.
  std::int64_t first_ = 0;
  std::int64_t own_rows_;
  std::int64_t all_rows_ = 0;
};

}  // namespace prodstream::detail::likelihood
