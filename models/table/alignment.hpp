#pragma once

#include "models/table/sample.hpp"

namespace prodstream::detail::table {

/// The dialect in which a cell's place on its line says which column it is in. It has no spans
/// unless the rows of `words`, a sample split at blanks, are padded so that they line up.
Dialect find_alignment(const Source& source, const Sample& words);

/// Regroups the fields of `record`, which was split at blanks, into one for each span. It leaves
/// a record that does not line up with them as it is.
void align(Record& record, std::span<const Span> spans);

}  // namespace prodstream::detail::table
