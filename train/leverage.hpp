// What linear regression can tell about the runs: which to distrust, and where the next are needed.
#pragma once

#include "theory/network.hpp"

namespace cosmobelt {

/// The rows [1, x, u] that the output layer combines, one column an input.
Eigen::MatrixXd features_of(const Network& network, const Eigen::MatrixXd& inputs);

/// The samples that no linear combination of the others reproduces, inputs and whitened targets alike: what is left has
/// a square above 0.1, and hundreds of times the usual one. One column a sample.
std::vector<Eigen::Index> find_outliers(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets,
                                        const Eigen::VectorXd& weights);

/// The candidates whose expected error is largest, each given those before it. That error is the regression's variance
/// times the candidate's `scale`.
std::vector<Eigen::Index> least_certain(const Eigen::MatrixXd& features, const Eigen::MatrixXd& candidates,
                                        const Eigen::ArrayXd& scale, int count);

}  // namespace cosmobelt
