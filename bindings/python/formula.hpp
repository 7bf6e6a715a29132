#pragma once

#include <memory>

#include "prodstream/model.hpp"

namespace prodstream::detail::python {

/// What Python has recorded so far.
struct RecordedFormula;

/// `function` describes the model, and records into `recorded` when it is asked for its parameters.
std::unique_ptr<Model> formula_model(Model& function, const RecordedFormula& recorded);

}  // namespace prodstream::detail::python
