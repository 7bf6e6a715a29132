#include "models/likelihood/fit/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

// Eigen's LLT, and its products and solutions of whole matrices, take their blocks from the caches'
// sizes. The calls below do not.

namespace prodstream::detail::likelihood {
namespace {

/// The negated Hessian of the chosen parameters, in their units.
Eigen::MatrixXd curvature_of(const Matrix& hessian, std::span<const std::size_t> chosen,
                             std::span<const double> units) {
  const Eigen::Index size = std::ssize(chosen);
  return Eigen::MatrixXd::NullaryExpr(size, size, [&](Eigen::Index i, Eigen::Index j) {
    return -hessian(chosen[i], chosen[j]) * units[chosen[i]] * units[chosen[j]];
  });
}

}  // namespace

Matrix operator*(const Matrix& a, const Matrix& b) {
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto size = static_cast<Eigen::Index>(a.size);
  Matrix product(a.size);
  Rows::Map(product.elements.data(), size, size) =
      Rows::Map(a.elements.data(), size, size)
          .lazyProduct(Rows::Map(b.elements.data(), size, size));
  return product;
}

Eigenbasis::Eigenbasis(const Matrix& hessian, std::span<const std::size_t> chosen,
                       std::span<const double> units)
    : parameters_(hessian.size) {
  const Eigen::Index size = std::ssize(chosen);
  if (size <= 0) return;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(curvature_of(hessian, chosen, units));
  curvatures_.assign(solver.eigenvalues().begin(), solver.eigenvalues().end());
  axes_.resize(size * parameters_);
  for (Eigen::Index axis = 0; axis < size; ++axis) {
    for (Eigen::Index i = 0; i < size; ++i)
      axes_[axis * parameters_ + chosen[i]] = solver.eigenvectors()(i, axis) * units[chosen[i]];
  }
}

std::vector<double> Eigenbasis::slopes(std::span<const double> gradient) const {
  std::vector<double> along(curvatures_.size());
  for (std::size_t axis = 0; axis < along.size(); ++axis) {
    const double* const step = &axes_[axis * parameters_];
    for (std::size_t i = 0; i < parameters_; ++i) {
      if (step[i] != 0) along[axis] += step[i] * gradient[i];
    }
  }
  return along;
}

std::vector<double> Eigenbasis::step(std::span<const double> distances) const {
  std::vector<double> sum(parameters_);
  for (std::size_t axis = 0; axis < curvatures_.size(); ++axis) {
    for (std::size_t i = 0; i < parameters_; ++i)
      sum[i] += distances[axis] * axes_[axis * parameters_ + i];
  }
  return sum;
}

std::optional<std::vector<double>> newton_step(const Matrix& hessian,
                                               std::span<const double> gradient,
                                               std::span<const std::size_t> chosen,
                                               std::span<const double> units) {
  constexpr double least_pivot = 1e-5;
  const Eigen::LDLT<Eigen::MatrixXd> factors(curvature_of(hessian, chosen, units));
  if (!(factors.vectorD().array() > least_pivot).all()) return std::nullopt;
  Eigen::VectorXd scaled(chosen.size());
  for (Eigen::Index i = 0; i < scaled.size(); ++i)
    scaled[i] = gradient[chosen[i]] * units[chosen[i]];
  scaled = factors.solve(scaled);
  std::vector<double> step(hessian.size);
  for (Eigen::Index i = 0; i < scaled.size(); ++i) step[chosen[i]] = scaled[i] * units[chosen[i]];
  return step;
}

Matrix covariance_from(const Matrix& hessian, std::span<const std::size_t> chosen,
                       std::span<const double> units) {
  const Eigen::LDLT<Eigen::MatrixXd> factors(curvature_of(hessian, chosen, units));
  const Eigen::Index size = std::ssize(chosen);
  Matrix covariance(hessian.size);
  Eigen::VectorXd column;
  for (Eigen::Index j = 0; j < size; ++j) {
    column = factors.solve(Eigen::VectorXd::Unit(size, j));
    for (Eigen::Index i = j; i < size; ++i) {
      covariance(chosen[i], chosen[j]) = covariance(chosen[j], chosen[i]) =
          column[i] * units[chosen[i]] * units[chosen[j]];
    }
  }
  return covariance;
}

}  // namespace prodstream::detail::likelihood
