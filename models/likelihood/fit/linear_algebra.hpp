#pragma once

// The linear algebra of a fit. It gives the same bits on every processor.

#include <optional>
#include <span>
#include <vector>

namespace prodstream::detail::likelihood {

struct Matrix {
  std::size_t size = 0;
  std::vector<double> elements;  ///< Row by row.

  Matrix() = default;
  explicit Matrix(std::size_t rows) : size(rows), elements(rows * rows) {}

  double& operator()(std::size_t row, std::size_t column) { return elements[row * size + column]; }
  double operator()(std::size_t row, std::size_t column) const {
    return elements[row * size + column];
  }
};

Matrix operator*(const Matrix& a, const Matrix& b);

/// The principal axes of ln L's curvature in some parameters, each of which is measured in its
/// unit.
class Eigenbasis {
 public:
  /// The Hessian and the units are for all parameters, and so is every vector below.
  Eigenbasis(const Matrix& hessian, std::span<const std::size_t> chosen,
             std::span<const double> units);

  /// The curvatures along the axes, from the least. They are positive at a maximum.
  [[nodiscard]] const std::vector<double>& curvatures() const { return curvatures_; }
  /// The gradient's component along each axis.
  [[nodiscard]] std::vector<double> slopes(std::span<const double> gradient) const;
  /// The step that goes so far along each axis.
  [[nodiscard]] std::vector<double> step(std::span<const double> distances) const;

 private:
  std::size_t parameters_;
  std::vector<double> curvatures_;
  std::vector<double> axes_;  ///< One after another. Each is a step of one unit.
};

/// The step to the top of ln L's quadratic model in the chosen parameters. None unless the model is
/// clearly concave. It takes a small part of an Eigenbasis's time.
std::optional<std::vector<double>> newton_step(const Matrix& hessian,
                                               std::span<const double> gradient,
                                               std::span<const std::size_t> chosen,
                                               std::span<const double> units);

/// The inverse of the negated Hessian at a maximum, with zeros for the other parameters.
Matrix covariance_from(const Matrix& hessian, std::span<const std::size_t> chosen,
                       std::span<const double> units);

}  // namespace prodstream::detail::likelihood
