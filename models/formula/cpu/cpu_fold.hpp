#pragma once

#include <memory>

#include "models/formula/cpu/block_fold.hpp"
#include "models/formula/cpu/thread_team.hpp"

namespace prodstream::detail::formula {

/// Computes a plan on some of this process's cores. They share out the states, and the rows too if
/// the states are few.
class CpuFold {
 public:
  CpuFold(const Plan& plan, int threads);

  /// Computes the values that are needed once a row. The answer is valid while the data is, and
  /// until the next call.
  Rows prepare(const DataRows& data);

  /// For other work of this process, such as compiling for its GPU.
  void leave_one_core(bool leave) { team_.leave_one_core(leave); }

  /// The states that take some hundredths of a second on so many rows.
  [[nodiscard]] std::int64_t batch_states(std::int64_t rows) const;
  /// Writes the states' partials. Returns the first with an integral that did not converge.
  std::optional<std::int64_t> fold(const Rows& rows, const double* parameters, std::int64_t states,
                                   const Destinations& out);

 private:
  BlockFold& fold_of(int thread);
  /// In instructions, roughly.
  [[nodiscard]] std::int64_t cost_of_a_state(std::int64_t rows) const;

  const Plan& plan_;
  std::vector<double> row_values_;
  std::vector<std::unique_ptr<BlockFold>> folds_;  ///< Each thread makes its own.
  ThreadTeam team_;
};

}  // namespace prodstream::detail::formula
