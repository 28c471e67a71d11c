// Gaussian-process regression, which makes far more of a few smooth samples than a network does.
#pragma once

#include <Eigen/Core>

namespace cosmobelt {

/// The matrix S for which targets * S are the predictions at `wanted`. One column a sample. The mean is linear, and the
/// kernel is a quadratic, a squared exponential and one term along each input; its scales maximise the likelihood of
/// `whitened`.
Eigen::MatrixXd smoothing_matrix(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& whitened,
                                 const Eigen::VectorXd& weights, const Eigen::MatrixXd& wanted);

}  // namespace cosmobelt
