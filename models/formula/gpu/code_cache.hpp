#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace prodstream::detail::formula {

/// $XDG_CACHE_HOME/prodstream, or ~/.cache/prodstream. Empty if there is no home.
std::filesystem::path default_cache_folder();

/// What make() gave for this key before, or else what it gives now. Any number of processes may
/// share the folder. If it cannot be written, or a file in it is damaged, that costs only time.
std::string cached(const std::filesystem::path& folder, const std::string& key,
                   const std::function<std::string()>& make);

}  // namespace prodstream::detail::formula
