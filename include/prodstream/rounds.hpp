#pragma once

// Rounds give their results to the workers at once, and store nothing. docs/rounds.md shows them.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "prodstream/options.hpp"

namespace prodstream {

namespace detail {
class Service;
}

/// All workers give a round the same options, but for the widths and the weights.
struct RoundOptions {
  Op op = Op::product;
  /// Several results a state. Their widths add up to that of this rank's row.
  std::vector<Output> outputs = {};
  /// One for each factor of this rank's row, or none. A weight is a whole power for a product, and
  /// any factor for a log_product or a sum. A weight of 0 leaves its factor out.
  std::vector<double> weights = {};
  std::optional<std::int64_t> total_width = {};  ///< Refuse to run unless the widths add up to it.
  /// For serve: the factors differ from call to call, so no point is evaluated again and compared.
  bool random = false;
};

/// The points that the first worker wants evaluated. Each is the parameters of one state.
struct Points {
  std::int64_t count = 0;
  std::int64_t dimension = 0;
  std::span<const double> values;  ///< One point after another.

  std::span<const double> operator[](std::int64_t point) const {
    return values.subspan(point * dimension, dimension);
  }
};

/// Writes this rank's factors: one row for each point. It must not call the Job.
using Terms = std::function<void(const Points& points, std::span<double> rows)>;

/// What Job::serve returns. On the first worker it has all workers evaluate points, until it is
/// stopped or destroyed. On the others it is false. It must not outlive its Job.
class PRODSTREAM_API Server {
 public:
  explicit Server(std::unique_ptr<detail::Service> service);
  Server(Server&&) noexcept;
  /// Stops. If an exception is unwinding, the other workers get an Error from Job::serve.
  ~Server();

  explicit operator bool() const { return service_ != nullptr; }

  /// One point's first output as a number: a sum as it is, and else the result's logarithm.
  double operator()(std::span<const double> point);
  /// The whole results of `count` points, which lie one after another.
  [[nodiscard]] Results operator()(std::span<const double> points, std::int64_t count);

  /// Lets the other workers return from Job::serve. The Server is false afterwards. It throws an
  /// Error if the terms have changed on this worker alone.
  void stop();

 private:
  [[nodiscard]] detail::Service& service() const;

  std::unique_ptr<detail::Service> service_;
};

}  // namespace prodstream
