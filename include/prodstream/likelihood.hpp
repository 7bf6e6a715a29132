#pragma once

// A formula's ln L on demand, with exact derivatives, and its fit. docs/fitting.md is the guide.

#include <iosfwd>
#include <limits>
#include <map>
#include <memory>
#include <optional>

#include "prodstream/formula.hpp"

namespace prodstream {

namespace detail::likelihood {
class Objective;
class Serving;
struct Maximum;
struct Refit;
}  // namespace detail::likelihood

class Job;

struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

using NamedValues = std::map<std::string, double>;

/// The arrays are copied.
struct LikelihoodInputs {
  /// One column, or the formula's `columns`. A regression takes the response, and then covariates.
  std::vector<NamedArray> data = {};
  NamedValues start = {};
  std::map<std::string, Bounds> bounds = {};
  std::span<const double> counts = {};   ///< How often each row occurred.
  std::span<const double> weights = {};  ///< Any other weights. They give sandwich errors.
  std::string device = "auto";
  int threads = 0;  ///< By default, all that this process may use.
  /// With a job, each worker gives its own share of the rows, and all make the same calls. The job
  /// must outlive them.
  Job* job = nullptr;
};

struct FitOptions {
  NamedValues start = {};  ///< Where it differs from the likelihood's own.
  NamedValues fixed = {};
};

class PRODSTREAM_API Fit {
 public:
  bool converged;
  std::string message;  ///< Why it has not converged, and which parameters are at a bound.
  double log_likelihood;
  NamedValues values;
  NamedValues errors;              ///< 0 if fixed. NaN at a bound, or if the fit has not converged.
  std::vector<double> covariance;  ///< Row by row, in the order of Likelihood::names().

  /// Where the profile has fallen by 0.5, or as far as a level such as 0.95 asks.
  [[nodiscard]] Bounds interval(std::string_view name, std::optional<double> level = {}) const;

  friend PRODSTREAM_API std::ostream& operator<<(std::ostream& out, const Fit& fit);

 private:
  friend class Likelihood;
  explicit Fit(detail::likelihood::Maximum found);

  std::shared_ptr<const detail::likelihood::Maximum> maximum_;
};

/// It starts no MPI. Copies share their data and their devices.
class PRODSTREAM_API Likelihood {
 public:
  struct Slope {
    double value;
    std::vector<double> gradient;
  };

  /// Throws an Error if the start is impossible.
  template <detail::formula::FormulaStruct Formula>
  Likelihood(const Formula& /*formula*/, const LikelihoodInputs& inputs)
      : Likelihood(detail::formula::Members<Formula>::definition(), inputs, 0) {}

  /// The order of the parameters in a point.
  [[nodiscard]] std::vector<std::string> names() const;

  /// ln L. It is -inf outside the bounds, and where a density is 0, negative or NaN.
  double operator()(std::span<const double> point) const;
  [[nodiscard]] Slope value_and_gradient(std::span<const double> point) const;
  /// Row by row.
  [[nodiscard]] std::vector<double> hessian(std::span<const double> point) const;

  /// A fit that fails throws nothing, and says why in its message.
  [[nodiscard]] Fit fit(const FitOptions& options = {}) const;

  // Many fits, which advance together. One whose start is impossible has no Fit.
  using Fits = std::vector<std::optional<Fit>>;

  /// A fit for each point, with the parameters that it names fixed there.
  [[nodiscard]] Fits profile(const std::vector<NamedValues>& points,
                             const FitOptions& options = {}) const;
  /// Fits to rows that are drawn from the data. Fit k depends only on the seed and on k. It is
  /// refused with a job or with counts.
  [[nodiscard]] Fits bootstrap(std::int64_t count, std::uint64_t seed,
                               const FitOptions& options = {}) const;

  /// A simultaneous likelihood, whose parameters are shared by name.
  Likelihood operator+(const Likelihood& other) const;

 private:
  friend class Job;
  Likelihood(const detail::formula::Definition& definition, const LikelihoodInputs& inputs,
             int /*tag*/);

  [[nodiscard]] Fits fit_each(const NamedValues& fixed,
                              std::span<const detail::likelihood::Refit> refits) const;

  std::shared_ptr<const detail::likelihood::Objective> objective_;
};

/// What Job::serve returns for a Likelihood. It is true on the first worker, which may call that
/// likelihood alone until this is destroyed.
class PRODSTREAM_API LikelihoodServer {
 public:
  explicit operator bool() const { return serving_ != nullptr; }

 private:
  friend class Job;
  std::shared_ptr<detail::likelihood::Serving> serving_;
};

}  // namespace prodstream
