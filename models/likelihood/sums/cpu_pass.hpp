#pragma once

#include "models/formula/cpu/state_values.hpp"
#include "models/likelihood/sums/cores.hpp"
#include "models/likelihood/sums/row_adder.hpp"

namespace prodstream::detail::likelihood {

/// A pass on this process's cores. Several threads may call it at once.
class CpuPass {
 public:
  struct States {
    std::vector<double> values;  ///< As a PassRequest takes them.
    bool converged;              ///< Whether all integrals have.
  };

  CpuPass(const Pass& pass, Cores& cores) : pass_(pass), cores_(cores) {}

  /// What depends on the points alone. They lie one after another.
  States states_at(std::span<const double> points);
  void run(const Columns& columns, const PassRequest& request);

 private:
  const Pass& pass_;
  Cores& cores_;
  ScratchPool<formula::StateValues> state_values_;
  ScratchPool<RowAdder> adders_;
};

}  // namespace prodstream::detail::likelihood
