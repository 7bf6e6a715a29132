#include "models/formula/open_gpu.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "common/fail.hpp"
#include "common/node.hpp"
#include "worker/job/sibling_library.hpp"

namespace prodstream::detail::formula {

std::int64_t usable_gpus() {
  if (!PRODSTREAM_HAS_CUDA) return 0;
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");  // NOLINT(concurrency-mt-unsafe)
  if (visible == nullptr) return count_gpus();
  const std::string_view list = visible;
  return std::min<std::int64_t>(count_gpus(), list.empty() ? 0 : std::ranges::count(list, ',') + 1);
}

void* cuda_library_symbol(const char* name) {
  if (!PRODSTREAM_HAS_CUDA) fail("prodstream was built without CUDA");
  void* const symbol = sibling_symbol(PRODSTREAM_CUDA_LIBRARY, name);
  if (symbol == nullptr) fail("{}", dlerror());
  return symbol;
}

std::unique_ptr<Gpu> open_gpu(const GpuProgram& program, int index, const std::stop_token& stop) {
  void* const open = cuda_library_symbol("prodstream_open_gpu");
  return std::unique_ptr<Gpu>(
      reinterpret_cast<decltype(&prodstream_open_gpu)>(open)(program, index, stop));
}

}  // namespace prodstream::detail::formula
