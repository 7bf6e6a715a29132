#pragma once

namespace prodstream::detail {

/// Whether what this process writes to standard error ends up on a terminal that can redraw a line.
/// It returns false where it cannot tell.
bool stderr_reaches_terminal();

}  // namespace prodstream::detail
