// Arrays in a GPU's memory, for prodstream/_arrays/device.py. The first one loads
// libprodstream_cuda.

#include <dlfcn.h>

#include "bindings/c/boundary.hpp"
#include "bindings/python/layout.hpp"
#include "worker/device/push.hpp"
#include "worker/job/sibling_library.hpp"

using namespace prodstream::detail;
using namespace prodstream::detail::c;

namespace {

DeviceReader* make_reader(int device) {
  if (!PRODSTREAM_HAS_CUDA) fail("prodstream was built without CUDA");
  void* make = sibling_symbol(PRODSTREAM_CUDA_LIBRARY, make_reader_name);
  if (make == nullptr) fail("{}", dlerror());
  return reinterpret_cast<MakeReader*>(make)(device);
}

}  // namespace

extern "C" {

PRODSTREAM_API prodstream_status prodstream_python_reader_make(int device, DeviceReader** reader) {
  return guarded([&] { *reader = make_reader(device); });
}

PRODSTREAM_API void prodstream_python_reader_free(DeviceReader* reader) { delete reader; }

PRODSTREAM_API prodstream_status prodstream_python_reader_enter(DeviceReader* reader,
                                                                CUstream_st** stream) {
  return guarded([&] { *stream = reader->enter(); });
}

PRODSTREAM_API void prodstream_python_reader_leave(DeviceReader* reader) { reader->leave(); }

PRODSTREAM_API prodstream_status prodstream_python_reader_fetch(DeviceReader* reader, void* to,
                                                                const void* from,
                                                                std::int64_t bytes,
                                                                CUstream_st* stream) {
  return guarded([&] { reader->fetch(to, from, bytes, stream); });
}

PRODSTREAM_API prodstream_status prodstream_python_push_device_rows(prodstream_stream* stream,
                                                                    std::int64_t first_state,
                                                                    const DeviceRows* rows,
                                                                    const std::int64_t* powers,
                                                                    const double* parameters) {
  return guarded([&] {
    PushStream& pushed = required(stream, "the stream").implementation;
    const std::int64_t values = rows->states * std::ssize(pushed.options().parameters);
    push_device_rows(pushed, first_state, *rows, optional_array(powers, rows->states),
                     optional_array(parameters, values));
  });
}

PRODSTREAM_API const char* prodstream_python_layout_device_rows() {
  using S = DeviceRows;
  return python::layout_of(&S::reader, &S::stream, &S::factors, &S::states, &S::width,
                           &S::row_stride, &S::column_stride, &S::element_bytes);
}
}
