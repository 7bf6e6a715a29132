#pragma once

#include "models/formula/graph/formula.hpp"

namespace prodstream::detail::python {

/// What Python has recorded so far.
struct RecordedFormula {
  formula::Formula formula;
  std::vector<std::string> output_names;
  std::vector<std::string> compiler_folders;
  /// Lets Python run its signal handlers. It gives 0 if one has raised an exception.
  int (*may_go_on)();
};

}  // namespace prodstream::detail::python
