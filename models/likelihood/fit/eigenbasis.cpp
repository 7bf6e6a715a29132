#include "models/likelihood/fit/eigenbasis.hpp"

#include <Eigen/Eigenvalues>

namespace prodstream::detail::likelihood {

Matrix operator*(const Matrix& a, const Matrix& b) {
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto size = static_cast<Eigen::Index>(a.size);
  Matrix product(a.size);
  // Eigen's usual product takes its blocks from the caches' sizes.
  Rows::Map(product.elements.data(), size, size) =
      Rows::Map(a.elements.data(), size, size)
          .lazyProduct(Rows::Map(b.elements.data(), size, size));
  return product;
}

Eigenbasis::Eigenbasis(const Matrix& hessian, std::span<const std::size_t> chosen,
                       std::span<const double> units)
    : parameters_(hessian.size) {
  const Eigen::Index size = std::ssize(chosen);
  if (size == 0) return;
  Eigen::MatrixXd scaled(size, size);
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0; j < size; ++j)
      scaled(i, j) = -hessian(chosen[i], chosen[j]) * units[chosen[i]] * units[chosen[j]];
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(scaled);
  for (Eigen::Index axis = 0; axis < size; ++axis) {
    curvatures_.push_back(solver.eigenvalues()[axis]);
    std::vector<double>& step = axes_.emplace_back(parameters_);
    for (Eigen::Index i = 0; i < size; ++i)
      step[chosen[i]] = solver.eigenvectors()(i, axis) * units[chosen[i]];
  }
}

std::vector<double> Eigenbasis::slopes(std::span<const double> gradient) const {
  std::vector<double> along(axes_.size());
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (std::size_t i = 0; i < parameters_; ++i) {
      if (axes_[axis][i] != 0) along[axis] += axes_[axis][i] * gradient[i];
    }
  }
  return along;
}

std::vector<double> Eigenbasis::step(std::span<const double> distances) const {
  std::vector<double> sum(parameters_);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (std::size_t i = 0; i < parameters_; ++i) sum[i] += distances[axis] * axes_[axis][i];
  }
  return sum;
}

Matrix Eigenbasis::covariance() const {
  Matrix sum(parameters_);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (std::size_t i = 0; i < parameters_; ++i) {
      for (std::size_t j = 0; j < parameters_; ++j)
        sum(i, j) += axes_[axis][i] * axes_[axis][j] / curvatures_[axis];
    }
  }
  return sum;
}

}  // namespace prodstream::detail::likelihood
