#pragma once

#include <Eigen/Core>
#include <string>

namespace cosmobelt {

/// The lower Cholesky factor. Refuses, naming `origin`, a matrix that is not symmetric positive definite.
Eigen::MatrixXd covariance_root(const Eigen::MatrixXd& covariance, const std::string& origin);

}  // namespace cosmobelt
