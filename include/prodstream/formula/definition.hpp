#pragma once

// What passes from a formula's struct, in the user's program, to the library.

#include <optional>
#include <span>
#include <string>

#include "prodstream/formula/real.hpp"
#include "prodstream/model.hpp"

namespace prodstream {

/// One of the results that a formula gives for each state.
struct FormulaOutput {
  const char* name;
  std::optional<Op> op = {};  ///< If it differs from the formula's.
};

namespace detail::formula {

struct Definition {
  struct Arguments {
    std::span<const symbolic::Real> columns;
    symbolic::Real predictor;
    std::span<const symbolic::Real> parameters;  ///< Without a regression's coefficients.
  };
  struct Factor {
    symbolic::Real value;
    std::optional<symbolic::Real> power_of_two = {};
  };
  struct Answer {
    std::vector<Factor> factors;  ///< One for each output.
    std::optional<symbolic::Real> prior = {};
  };

  const char* name = nullptr;
  Op op = Op::product;
  std::span<const char* const> parameters;
  std::span<const char* const> columns;
  std::vector<FormulaOutput> outputs;
  bool regression = false;
  const char* (*objection)(double value) = nullptr;
  Answer (*call)(const Arguments& arguments) = nullptr;
};

/// The two run_model of model.hpp, for a formula.
PRODSTREAM_API int run_formula(const Definition& definition, int argc, const char* const* argv);
PRODSTREAM_API void run_formula(const Definition& definition, const ModelInputs& inputs,
                                const JobOptions& options);

}  // namespace detail::formula
}  // namespace prodstream
