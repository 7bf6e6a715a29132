#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace prodstream::detail {

/// Replaces a C string in a library, such as an imported name. `to` is no longer than `from`.
struct Renaming {
  std::string_view from;
  std::string_view to;
};

/// Loads a second copy of a shared library, for good, and returns its handle for dlsym(). The copy
/// has its own variables and calls its own functions, and nothing else in the process can link to
/// it. The libraries that it needs must be loaded already. Every failure is an Error.
void* load_private_copy(const std::filesystem::path& library, std::span<const Renaming> renamings);

}  // namespace prodstream::detail
