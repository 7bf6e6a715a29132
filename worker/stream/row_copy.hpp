#pragma once

#include <cstdint>
#include <span>

namespace prodstream::detail {

/// Copies a row that the program has just written. Unlike memcpy it reads whole vectors from the
/// row's start and then single numbers, as the program will have stored them. A load that straddles
/// two stores would wait for every earlier store, those into the shared ring included.
using RowCopy = void (*)(const double* from, std::int64_t width, double* to);

/// The one for this processor, which must be given the same width.
RowCopy choose_row_copy(std::int64_t width);

/// Blanks a buffer that is about to be lent, so that no earlier state's factors can stay in it.
void fill_with_nan(std::span<double> factors);

}  // namespace prodstream::detail
