#include "likelihood/covariance.hpp"

#include <Eigen/Cholesky>

#include "io/error.hpp"

namespace cosmobelt {

Eigen::MatrixXd covariance_root(const Eigen::MatrixXd& covariance, const std::string& origin) {
  constexpr double kPrintedDigits = 1e-5;
  for (Eigen::Index i = 0; i < covariance.rows(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      if (std::abs(covariance(i, j) - covariance(j, i)) >
          kPrintedDigits * std::sqrt(covariance(i, i) * covariance(j, j))) {
        throw InputError("{}: the covariance is not symmetric at row {}, column {}; give the full symmetric matrix",
                         origin, i + 1, j + 1);
      }
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> factor(covariance);
  Eigen::MatrixXd root = factor.matrixL();
  if (factor.info() != Eigen::Success || !root.allFinite() ||
      (root.diagonal().array().square() < 1e-12 * covariance.diagonal().array()).any()) {
    throw InputError("{}: the covariance is not positive definite; remove repeated bands, or restore the file", origin);
  }
  return root;
}

}  // namespace cosmobelt
