#pragma once

// A model as one templated function. It is called once, on numbers that record what is done to
// them, and the library then computes that on every core and GPU. docs/formulas.md is the guide.
//
// A formula is a struct with these static members. All but `name` and `factor` are optional, and
// all functions but `objection` are `template <class Real> static`.
//
//   name           Stored with the results.
//   op             An Op; Op::product by default.
//   parameters     A std::array of names.
//   columns        A std::array of the data's columns; by default the one that --column names.
//   outputs        A std::array of names, or of FormulaOutput, for several results a state.
//   regression     If true, the parameters begin with an intercept and a coefficient for each
//                  column but the first. The functions see them only as the linear predictor.
//   factor         (columns..., prepare_row's values..., the predictor, parameters...) gives one
//                  row's factor: a Real, or for a product a Scaled<Real>. With `outputs` it gives
//                  a std::array or a std::tuple of them.
//   prepare_row    (columns...) gives a std::array of Real.
//   prepare_state  (parameters...) gives a std::array of Real, which factor then gets in place of
//                  the parameters.
//   prior          (parameters...) gives one more factor a state, for the first output.
//   objection      (double) gives why a value may not stand in the first column, or null.
//
// formula/real.hpp has the operators and functions of Real.

#include "prodstream/anywhere.hpp"
#include "prodstream/formula/members.hpp"

namespace prodstream {

using symbolic::integral;

/// The one line of a formula's main(). It takes the command line of prodstream-worker.
template <class UserModel>
  requires detail::formula::FormulaStruct<UserModel>
int run_model(int argc, const char* const* argv) {
  return run_formula(detail::formula::Members<UserModel>::definition(), argc, argv);
}

/// Runs a formula on the program's own arrays, as run_model does for a Model.
template <detail::formula::FormulaStruct Formula>
void run_model(const ModelInputs& inputs, const JobOptions& options = {}) {
  run_formula(detail::formula::Members<Formula>::definition(), inputs, options);
}

template <detail::formula::FormulaStruct Formula>
void run_model(const Formula& /*formula*/, const ModelInputs& inputs,
               const JobOptions& options = {}) {
  run_model<Formula>(inputs, options);
}

/// The same on the ranks of an MPI_Comm, for a program that includes prodstream.hpp too.
template <detail::formula::FormulaStruct Formula, class Communicator>
void run_model(Communicator comm, const Formula& /*formula*/, const ModelInputs& inputs,
               const JobOptions& options = {}) {
  run_formula(comm, detail::formula::Members<Formula>::definition(), inputs, options);
}

}  // namespace prodstream
