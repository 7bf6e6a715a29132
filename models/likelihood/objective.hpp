#pragma once

#include "models/likelihood/fit/linear_algebra.hpp"
#include "models/likelihood/term.hpp"
#include "prodstream/likelihood.hpp"

namespace prodstream::detail::likelihood {

/// A Hessian's 2,080 sums then take some tens of megabytes a thread.
constexpr std::size_t most_parameters = 64;

using Point = std::vector<double>;

/// The rows that count, for each term of a likelihood.
using RowChoices = std::vector<RowChoice>;

struct Parameter {
  std::string name;
  double start = 0;
  Bounds bounds = {};
};

struct Evaluation {
  double value = 0;      ///< ln L, which is -inf at an impossible point.
  double remainder = 0;  ///< What rounding took from the value.
  std::vector<double> gradient = {};
  Matrix matrix = {};

  /// How far ln L lies above another, without the rounding of either.
  [[nodiscard]] double gain_over(const Evaluation& other) const {
    return (value - other.value) + (remainder - other.remainder);
  }
};

/// ln L as a sum of terms, which share their parameters by name.
class Objective {
 public:
  /// Throws an Error if the start is impossible.
  Objective(Density density, Data data, DeviceOptions device_options,
            std::vector<Parameter> parameters);
  /// A shared parameter keeps within the bounds of both. It starts at the first of their starts
  /// that lies there, or else in the middle.
  Objective(const Objective& a, const Objective& b);

  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  /// Throws an Error for an unknown name.
  [[nodiscard]] std::size_t index_of(std::string_view name) const;
  [[nodiscard]] std::size_t terms() const { return parts_.size(); }
  [[nodiscard]] Term& term(std::size_t index) const { return *parts_.at(index).term; }
  [[nodiscard]] bool is_spread() const { return term(0).is_spread(); }
  /// The same likelihood on other rows of its terms.
  [[nodiscard]] Objective on(RowChoices sample) const;
  [[nodiscard]] const RowChoices& sample() const { return sample_; }
  [[nodiscard]] std::int64_t rows() const;  ///< In the sample, over all terms.
  /// Bootstrap sample number `number`, which has as many rows of each term as this one.
  [[nodiscard]] RowChoices drawn(std::uint64_t seed, std::int64_t number) const;
  [[nodiscard]] bool has_kinks() const { return has_kinks_; }
  [[nodiscard]] bool has_weights() const { return has_weights_; }
  /// How far ln L may jump between neighbouring points, as its integrals change their panels.
  [[nodiscard]] double roughness() const;

  /// The points lie one after another. One outside the bounds is impossible.
  /// Each may have its own sample.
  [[nodiscard]] std::vector<Evaluation> evaluate_each(
      Depth depth, std::span<const double> points,
      std::span<const RowChoices* const> samples = {}) const;
  [[nodiscard]] Evaluation evaluate(Depth depth, std::span<const double> point) const;
  /// For a point at which ln L is not finite.
  [[nodiscard]] std::string why_impossible(std::span<const double> point) const;

 private:
  struct Part {
    std::shared_ptr<Term> term;
    std::vector<std::size_t> places;  ///< Of the term's parameters among all.
    bool has_integrals;
  };

  void require_valid_parameters() const;
  [[nodiscard]] std::vector<double> points_for(const Part& part,
                                               std::span<const double> points) const;
  /// The depth that a term is asked for.
  static Depth depth_for(const Part& part, Depth depth);
  static void add(const Part& part, Depth depth, const Term::Total* own, Evaluation& total);

  std::vector<Parameter> parameters_;
  std::vector<Part> parts_;
  RowChoices sample_;
  bool has_kinks_;
  bool has_weights_;
};

}  // namespace prodstream::detail::likelihood
