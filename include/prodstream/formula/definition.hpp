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

/// The model that run_model() scans. It keeps a copy of the definition.
PRODSTREAM_API std::unique_ptr<Model> make_model(const Definition& definition);

}  // namespace detail::formula
}  // namespace prodstream
