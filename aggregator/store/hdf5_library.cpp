#include "aggregator/store/hdf5_library.hpp"

#include <dlfcn.h>

#include <array>

#include "aggregator/store/private_library.hpp"
#include "common/fail.hpp"

namespace prodstream::detail::hdf5 {
namespace {

/// Never called. It makes HDF5 a dependency, which the dynamic linker finds and packaging tools
/// see.
[[gnu::used, gnu::retain]] const auto dependency = &H5get_libversion;

/// Found among this library's own dependencies, before the program can change its working folder.
std::filesystem::path linked_file() noexcept {
  Dl_info found{};
  std::error_code ignored;
  if (dladdr(dlsym(RTLD_NEXT, "H5get_libversion"), &found) == 0) return {};
  return std::filesystem::absolute(found.dli_fname, ignored);
}
const std::filesystem::path original = linked_file();

constexpr std::array<Renaming, 3> renamings{{
    // These variables name plugins, which would call the program's HDF5.
    {"HDF5_VOL_CONNECTOR", ""},
    {"HDF5_DRIVER", ""},
    // A parallel HDF5 calls MPI as it starts, if MPI is initialized and not finalized. Our threads
    // must not, so it gets one answer to both questions.
    {"MPI_Initialized", "MPI_Finalized"},
}};

void* library() {
  if (original.empty()) fail("prodstream was not linked with a shared HDF5 library");
  static void* const handle = load_private_copy(original, renamings);
  return handle;
}

}  // namespace

void* address_of(const char* name) {
  void* address = dlsym(library(), name);
  if (address == nullptr) fail("{} has no {}", original.string(), name);
  return address;
}

std::unique_lock<std::mutex> lock_library() {
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  HDF5(H5dont_atexit)();  // The program may exit while a thread is writing.
  if (HDF5(H5open)() < 0) fail("{} does not start", original.string());
  HDF5(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);
  HDF5(H5PLset_loading_state)(0);  // A filter plugin would call the program's HDF5 too.
  return lock;
}

}  // namespace prodstream::detail::hdf5
