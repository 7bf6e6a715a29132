#include "worker/job/sibling_library.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace prodstream::detail {
namespace {

/// The folder of libprodstream, as it was before the program could change its working folder.
std::filesystem::path own_folder() noexcept {
  Dl_info self{};
  std::error_code ignored;
  if (dladdr(reinterpret_cast<void*>(&sibling_symbol), &self) == 0) return {};
  return std::filesystem::absolute(self.dli_fname, ignored).parent_path();
}
const std::filesystem::path library_folder = own_folder();

}  // namespace

void* sibling_symbol(const char* library, const char* symbol) {
  void* loaded = dlopen((library_folder / library).c_str(), RTLD_NOW);
  return loaded != nullptr ? dlsym(loaded, symbol) : nullptr;
}

}  // namespace prodstream::detail
