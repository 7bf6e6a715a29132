#pragma once

#include <fmt/ranges.h>

#include <functional>
#include <string>
#include <vector>

#include "models/table/table.hpp"
#include "worker/job/link.hpp"

namespace prodstream::detail {

/// Throws unless every worker has the same `text`, the value of `what` on its command line.
void require_same(Link& link, std::string_view what, const std::string& text);

/// The first worker alone opens the table and calls `scan`, whose report it logs. All get the
/// scanned table.
table::Table share_table(Link& link, const table::Source& source,
                         const std::function<std::string(table::Table&)>& scan);

}  // namespace prodstream::detail
