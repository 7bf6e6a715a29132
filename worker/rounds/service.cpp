#include "worker/rounds/service.hpp"

#include <algorithm>
#include <cmath>

#include "common/limits.hpp"
#include "common/number/agreement.hpp"
#include "worker/guards/collectives.hpp"
#include "worker/job/peers.hpp"

namespace prodstream {
namespace detail {
namespace {

using rounds::Kind;

/// While it lives the other workers are at work too, so the terms may make collectives.
class AllAtWork {
 public:
  explicit AllAtWork(Link& link) : link_(link) { set_waiting_workers(nullptr); }
  AllAtWork(const AllAtWork&) = delete;
  AllAtWork& operator=(const AllAtWork&) = delete;
  ~AllAtWork() { set_waiting_workers(worker_count(link_) > 1 ? &link_ : nullptr); }

 private:
  Link& link_;
};

}  // namespace

RowSource rows_written_by(Rounds& rounds, Terms terms, std::int64_t width) {
  if (width < 0 || width > limits::width) {
    rounds.link().ending().fail_call("serve takes a width from 0 to {}, not {}", limits::width,
                                     width);
  }
  return [terms = std::move(terms), width,
          rows = std::vector<double>()](const Points& points) mutable {
    rows.assign(points.count * width, __builtin_nan(""));  // What is never written must show.
    terms(points, rows);
    return ServedRows{rows};
  };
}

Service::Service(Rounds& rounds, RowSource source, RoundOptions options)
    : rounds_(rounds), source_(std::move(source)), options_(std::move(options)) {}

std::unique_ptr<Service> Service::start(Rounds& rounds, RowSource source, RoundOptions options) {
  Link& link = rounds.link();
  link.ending().require_active("serve");
  auto service = std::make_unique<Service>(rounds, std::move(source), std::move(options));
  if (worker_index(link) > 0) {
    while (const std::optional<Points> points = rounds.receive_points()) {
      service->take_rows(*points);
      service->reduce(Kind::serve, points->count, service->results_);
    }
    return nullptr;
  }
  if (!service->options_.random) {
    service->audit_.emplace(service->options_, worker_count(link),
                            [leader = service.get()](auto point, bool latest) {
                              return leader->sample(point, latest);
                            });
  }
  service->session_.emplace(rounds);
  return service;
}

const std::vector<Result>& Service::evaluate(std::span<const double> values, std::int64_t count) {
  const AllAtWork working(link_);
  rounds_.results_for(Kind::serve, count, options_);
  const Points points{count, count == 0 ? 0 : std::ssize(values) / count, values};
  if (count * points.dimension != std::ssize(values)) {
    link_.ending().fail_call("serve got {} values, which are not {} whole points", values.size(),
                             count);
  }
  if (one_by_one_ && count > 1) {
    evaluate_one_by_one(points);
  } else {
    evaluate_together(points, results_);
  }
  if (!audit_ || !audit_->due(points, results_)) return results_;
  const ServeAudit::Finding finding = audit_->check(points, results_);
  if (finding == ServeAudit::Finding::sound) return results_;
  constexpr std::string_view cause =
      "the function given to serve gives a point another value in a batch than alone, so it mixes "
      "the points. Look for a sum, a mean or an any() without axis=1, or for shapes (n,) and (n, "
      "1) that meet";
  if (finding == ServeAudit::Finding::mixed_all_along) {
    link_.ending().fail_call("{}. Earlier values may be wrong", cause);
  }
  warn("{}. It now gets one point at a time", cause);
  one_by_one_ = true;
  evaluate_one_by_one(points);
  return results_;
}

void Service::evaluate_together(const Points& points, std::vector<Result>& results) {
  if (worker_count(link_) > 1) rounds_.send_points(points);
  take_rows(points);
  reduce(Kind::serve, points.count, results);
}

void Service::evaluate_one_by_one(const Points& points) {
  results_.resize(rounds_.results_for(Kind::serve, points.count, options_));
  std::vector<Result> outputs;
  for (std::int64_t point = 0; point < points.count; ++point) {
    evaluate_together({1, points.dimension, points[point]}, outputs);
    for (std::size_t output = 0; output < outputs.size(); ++output) {
      results_[output * points.count + point] = outputs[output];
    }
  }
}

ServeAudit::Sample Service::sample(std::span<const double> point, bool latest) {
  ServeAudit::Sample made{.point = {point.begin(), point.end()}};
  if (latest) {
    made.results = results_;
  } else {
    evaluate_together({1, std::ssize(point), point}, made.results);
  }
  if (worker_count(link_) == 1) {
    made.own_results = made.results;
  } else {
    reduce(Kind::own_rows, 1, made.own_results);
  }
  const DeviceRows* on_device = rows_.on_device;
  made.own_factors = on_device != nullptr ? on_device->width : std::ssize(rows_.factors);
  // The precision of rows on a GPU is unknown, so assume float, which has the wider tolerance.
  made.bits =
      rows_.factors.empty() ? std::numeric_limits<float>::digits : significant_bits(rows_.factors);
  return made;
}

void Service::take_rows(const Points& points) {
  link_.ending().require_active("serve");
  try {
    rows_ = source_(points);
  } catch (const std::exception& error) {
    link_.ending().fail_call("the function given to serve failed: {}", error.what());
  } catch (...) {
    link_.ending().fail_call("the function given to serve threw an exception");
  }
}

void Service::reduce(Kind kind, std::int64_t count, std::vector<Result>& results) {
  results.resize(rounds_.results_for(kind, count, options_));
  if (rows_.on_device != nullptr) {
    rounds_.allreduce(kind, *rows_.on_device, options_, {}, results.data());
  } else {
    rounds_.allreduce(kind, rows_.factors, count, options_, {}, results.data());
  }
}

void Service::require_unchanged() {
  if (!audit_ || !audit_->changed_on_first_worker()) return;
  link_.ending().fail_call(
      "the function given to serve has changed on the first worker alone, so its values mixed two "
      "functions. The other workers never see a variable that is set inside serve: make it part of "
      "the point, or serve once for each value. If the function is random, say so with the option "
      "random");
}

void Service::stop() {
  if (session_) session_->stop([this] { require_unchanged(); });
}

void Service::leave() noexcept {
  if (session_) session_->leave([this] { require_unchanged(); });
}

void served_values(const RoundOptions& options, std::int64_t states, const Result* results,
                   double* values) {
  const auto write = [&](Op op) {
    values = std::transform(results, results + states, values, [op](const Result& result) {
      if (op == Op::sum) return result.to_double();
      return std::isless(result.mantissa, 0) ? __builtin_nan("") : result.log_abs;
    });
    results += states;
  };
  if (options.outputs.empty()) write(options.op);
  for (const Output& output : options.outputs) write(output.op.value_or(options.op));
}

}  // namespace detail

Server::Server(std::unique_ptr<detail::Service> service) : service_(std::move(service)) {}
Server::Server(Server&&) noexcept = default;

Server::~Server() {
  if (service_) service_->leave();
}

detail::Service& Server::service() const {
  if (!service_) detail::fail("only the first worker's Server evaluates points, until it stops");
  return *service_;
}

double Server::operator()(std::span<const double> point) {
  const std::vector<Result>& results = service().evaluate(point, 1);
  std::vector<double> values(results.size());
  detail::served_values(service().options(), 1, results.data(), values.data());
  return values.front();
}

Results Server::operator()(std::span<const double> points, std::int64_t count) {
  return detail::by_outputs(service().options(), service().evaluate(points, count));
}

void Server::stop() {
  if (service_) std::exchange(service_, nullptr)->stop();
}

}  // namespace prodstream
