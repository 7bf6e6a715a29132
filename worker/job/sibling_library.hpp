#pragma once

namespace prodstream::detail {

/// A symbol of a library that lies beside libprodstream, or null with the cause in dlerror().
/// The library stays loaded, since its own libraries' exit handlers have to run.
void* sibling_symbol(const char* library, const char* symbol);

}  // namespace prodstream::detail
