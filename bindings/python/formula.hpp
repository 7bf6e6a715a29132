#pragma once

#include <memory>

#include "models/formula/graph/formula.hpp"
#include "prodstream/model.hpp"

namespace prodstream::detail::python {

/// What Python has recorded so far.
struct RecordedFormula {
  formula::Formula formula;
  std::vector<std::string> output_names;
  std::vector<std::string> compiler_folders;
  /// Lets Python run its signal handlers. It gives 0 if one has raised an exception.
  int (*may_go_on)();
};

/// `function` describes the model, and records into `recorded` when it is asked for its parameters.
std::unique_ptr<Model> formula_model(Model& function, const RecordedFormula& recorded);

}  // namespace prodstream::detail::python
