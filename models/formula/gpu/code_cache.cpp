#include "models/formula/gpu/code_cache.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace prodstream::detail::formula {
namespace {

/// A new entry replaces whichever has its number, so the cache needs no sweeping.
constexpr int most_files = 1024;

std::string digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// A file begins with this, which tells both another key and damage.
std::string seal_of(const std::string& key, std::string_view code) {
  return digest_of(key) + digest_of(code);
}

void store(const std::filesystem::path& path, const std::string& bytes) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return;
  const bool whole = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  if (close(file) != 0 || !whole || std::rename(temporary.c_str(), path.c_str()) != 0)
    unlink(temporary.c_str());
}

}  // namespace

std::filesystem::path default_cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"XDG_CACHE_HOME", "prodstream"}, {"HOME", ".cache/prodstream"}}) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && value[0] == '/') return std::filesystem::path(value) / below;
  }
  return {};
}

std::string cached(const std::filesystem::path& folder, const std::string& key,
                   const std::function<std::string()>& make) {
  if (folder.empty()) return make();
  const std::filesystem::path path =
      folder / fmt::format("{}.cubin", XXH3_64bits(key.data(), key.size()) % most_files);
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string found = contents.str();
  std::string code = found.substr(std::min(found.size(), seal_of("", "").size()));
  if (found.starts_with(seal_of(key, code))) return code;
  code = make();
  store(path, seal_of(key, code) + code);
  return code;
}

}  // namespace prodstream::detail::formula
