// Job::serve for prodstream/_job/server.py, whose terms lend their rows and do not write them.

#include <algorithm>

#include "bindings/c/options.hpp"
#include "bindings/python/layout.hpp"
#include "worker/rounds/service.hpp"

using namespace prodstream;
using namespace prodstream::detail;
using namespace prodstream::detail::c;

namespace prodstream::detail::python {

/// What goes to Python and back for each evaluation. Each argument would cost ctypes more.
struct Exchange {
  std::int64_t count;
  std::int64_t dimension;
  const double* points;
  const double* rows;
  const DeviceRows* on_device;
  std::int64_t width;  ///< It stays -1 if the terms fail, or ctypes drops an exception of theirs.
  const char* cause;
};

struct Server {
  std::unique_ptr<Service> service;
  const std::vector<Result>* results = nullptr;
};

}  // namespace prodstream::detail::python

using python::Exchange;

extern "C" {

/// Gives a server only to the first worker. The others return when that one stops.
PRODSTREAM_API prodstream_status prodstream_python_serve(prodstream_job* job,
                                                         const prodstream_round_options* options,
                                                         std::int64_t implied_width,
                                                         Exchange* exchange, void (*terms)(),
                                                         python::Server** server) {
  return guarded([&] {
    const auto source = [&asked = *exchange, terms](const Points& points) {
      asked = {points.count, points.dimension,   points.values.data(), nullptr, nullptr,
               -1,           "KeyboardInterrupt"};
      terms();
      if (asked.width < 0) throw Error(asked.cause);
      if (asked.on_device != nullptr) return ServedRows{.on_device = asked.on_device};
      return ServedRows{rows_of(asked.rows, points.count, asked.width)};
    };
    auto service =
        Service::start(Rounds::of(job->job), source, round_options(options, implied_width));
    if (service) *server = new python::Server{std::move(service)};
  });
}

/// `shape` is the count and the dimension.
PRODSTREAM_API prodstream_status prodstream_python_server_evaluate(python::Server* server,
                                                                   const std::int64_t* shape,
                                                                   const double* points,
                                                                   double* values) {
  return guarded([&] {
    server->results = &server->service->evaluate(rows_of(points, shape[0], shape[1]), shape[0]);
    served_values(server->service->options(), shape[0], server->results->data(), values);
  });
}

/// Those of the latest points.
PRODSTREAM_API void prodstream_python_server_results(const python::Server* server,
                                                     Result* results) {
  std::ranges::copy(*server->results, results);
}

PRODSTREAM_API prodstream_status prodstream_python_server_stop(python::Server* server) {
  return guarded([&] { server->service->stop(); });
}

PRODSTREAM_API void prodstream_python_server_free(python::Server* server) { delete server; }

PRODSTREAM_API const char* prodstream_python_layout_exchange() {
  using S = Exchange;
  return python::layout_of(&S::count, &S::dimension, &S::points, &S::rows, &S::on_device, &S::width,
                           &S::cause);
}
}
