#pragma once

#include "models/formula/cpu/integrator.hpp"

namespace prodstream::detail::formula {

/// Computes what a plan needs once a state, with its integrals, for a block of states.
class StateValues {
 public:
  using Task = std::function<void(std::int64_t)>;
  /// Does a task for each number below a count, on any threads.
  using ForEach = std::function<void(std::int64_t count, const Task& task)>;

  explicit StateValues(const Plan& plan);

  /// `parameters` holds them state by state. Returns the first state with an integral that did not
  /// converge, if there is one.
  std::optional<std::int64_t> compute(const double* parameters, std::int64_t states,
                                      const ForEach& for_each = one_by_one);
  /// An output of Plan::state, for each of those states.
  const double* operator[](std::size_t index) const { return state_.output(index); }

 private:
  struct Integral {
    Interpreter setup;
    Integrator integrator;
    std::optional<std::int64_t> unconverged = {};
  };

  static void one_by_one(std::int64_t count, const Task& task);
  void connect(const Program& program, Interpreter& interpreter) const;
  void integrate_states(std::int64_t number, std::int64_t states);

  const Plan& plan_;
  std::vector<int> used_parameters_;
  Blocks inputs_;  ///< Those parameters, and then the integrals.
  Interpreter state_;
  std::vector<Integral> integrals_;
  bool integrals_read_others_ = false;
};

}  // namespace prodstream::detail::formula
