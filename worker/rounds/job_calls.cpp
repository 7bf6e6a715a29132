// The calls of Job that are rounds.

#include "prodstream/prodstream.hpp"
#include "worker/rounds/service.hpp"

namespace prodstream {

using namespace detail;
using rounds::Kind;

std::vector<Result> Job::allreduce(std::span<const double> rows, std::int64_t states, Op op) {
  return rounds_->allreduce(Kind::allreduce, rows, states, {.op = op});
}

Results Job::allreduce(std::span<const double> rows, std::int64_t states,
                       const RoundOptions& options, std::span<const std::int64_t> powers_of_two) {
  return by_outputs(options,
                    rounds_->allreduce(Kind::allreduce, rows, states, options, powers_of_two));
}

double Job::dot(std::span<const double> x, std::span<const double> y,
                std::optional<std::int64_t> total_width) {
  double product = 0;
  rounds_->dot(x, y, total_width, {&product, 1});
  return product;
}

std::vector<double> Job::dot(std::span<const double> matrix, std::int64_t rows,
                             std::span<const double> vector,
                             std::optional<std::int64_t> total_width) {
  std::vector<double> products(rounds_->results_for(Kind::dot, rows, {}));
  rounds_->dot(matrix, vector, total_width, products);
  return products;
}

Server Job::serve(std::int64_t width, Terms terms, const RoundOptions& options) {
  return Server(
      Service::start(*rounds_, rows_written_by(*rounds_, std::move(terms), width), options));
}

}  // namespace prodstream
