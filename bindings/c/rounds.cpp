#include <algorithm>

#include "bindings/c/options.hpp"
#include "worker/rounds/service.hpp"

using namespace prodstream;
using namespace prodstream::detail;
using namespace prodstream::detail::c;

struct prodstream_server {
  std::unique_ptr<Service> service;
};

namespace {

Rounds& rounds_of(prodstream_job* job) { return Rounds::of(required(job, "the job").job); }

}  // namespace

prodstream_status prodstream_job_allreduce(prodstream_job* job, const double* rows, int64_t states,
                                           int64_t width, prodstream_op op,
                                           prodstream_result* results) {
  const prodstream_round_options options{.op = op};
  return prodstream_job_allreduce_with(job, rows, states, width, nullptr, &options, results);
}

prodstream_status prodstream_job_allreduce_with(prodstream_job* job, const double* rows,
                                                int64_t states, int64_t width,
                                                const int64_t* powers_of_two,
                                                const prodstream_round_options* options,
                                                prodstream_result* results) {
  return guarded([&] {
    const std::span<const double> factors = rows_of(rows, states, width);
    const std::span out = array(results, states, "the array of results");
    rounds_of(job).allreduce(rounds::Kind::allreduce, factors, states,
                             round_options(options, width), optional_array(powers_of_two, states),
                             reinterpret_cast<Result*>(out.data()));
  });
}

prodstream_status prodstream_job_dot(prodstream_job* job, const double* x, const double* y,
                                     int64_t count, double* product) {
  return prodstream_job_dot_rows(job, x, 1, count, y, 0, product);
}

prodstream_status prodstream_job_dot_rows(prodstream_job* job, const double* matrix, int64_t rows,
                                          int64_t count, const double* vector, int64_t total_width,
                                          double* products) {
  return guarded([&] {
    const std::span<const double> elements = rows_of(matrix, rows, count);
    rounds_of(job).dot(elements, array(vector, count, "the vector"), total_width_of(total_width),
                       array(products, rows, "the place for the products"));
  });
}

prodstream_status prodstream_job_serve(prodstream_job* job, int64_t width, prodstream_terms terms,
                                       void* context, const prodstream_round_options* options,
                                       prodstream_server** server) {
  return guarded([&] {
    required(server, "the place for the server") = nullptr;
    if (terms == nullptr) refuse("the function of the terms", "is null");
    const auto call = [terms, context](const Points& points, std::span<double> rows) {
      const char* failure =
          terms(context, points.values.data(), points.count, points.dimension, rows.data());
      if (failure != nullptr) throw Error(failure);
    };
    auto service = Service::start(rounds_of(job), rows_written_by(rounds_of(job), call, width),
                                  round_options(options, width));
    if (service) *server = new prodstream_server{std::move(service)};
  });
}

prodstream_status prodstream_server_evaluate(prodstream_server* server, const double* points,
                                             int64_t count, int64_t dimension, double* values,
                                             prodstream_result* results) {
  return guarded([&] {
    Service& service = *required(server, "the server").service;
    const std::vector<Result>& all = service.evaluate(rows_of(points, count, dimension), count);
    if (values != nullptr) served_values(service.options(), count, all.data(), values);
    if (results != nullptr) std::ranges::transform(all, results, to_c);
  });
}

prodstream_status prodstream_server_stop(prodstream_server* server) {
  const std::unique_ptr<prodstream_server> owned(server);
  return guarded([&] {
    if (owned) owned->service->stop();
  });
}
