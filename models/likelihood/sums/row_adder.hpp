#pragma once

#include "kernels/binned_sums.hpp"
#include "models/likelihood/sums/pass.hpp"
#include "models/likelihood/sums/pass_request.hpp"
#include "models/likelihood/sums/row_sorter.hpp"

namespace prodstream::detail::likelihood {

/// One thread's work: it computes a block of rows, and adds it up while it is in cache.
class RowAdder {
 public:
  explicit RowAdder(const Pass& pass);

  /// Writes the sums over the chosen rows from number `first` to before `end`.
  void add(const Columns& columns, const double* state, const RowChoice& rows, std::int64_t first,
           std::int64_t end, BinnedSum* out);

 private:
  void take_rows(const Columns& columns, const RowChoice& rows, std::int64_t first, int count);
  void add_block(std::span<const double* const> planes, int count);

  const Pass& pass_;
  formula::Interpreter interpreter_;
  std::optional<RowSorter> sorter_;
  std::vector<const double*> planes_;  ///< Of the block in hand: in the data, or in the copies.
  formula::Blocks copies_;
  std::vector<kernels::Products> terms_;
  std::vector<bool> is_column_;  ///< For each of the pass's values.
  std::vector<BinnedSum> sums_;
  int block_rows_ = formula::block_size;
};

}  // namespace prodstream::detail::likelihood
