#pragma once

#include "train/targets.hpp"

namespace cosmobelt {

/// Few runs leave a network too free. So a Gaussian process of the spectra's logarithms interpolates them first, and
/// the network learns from that, at many points among the runs. Replaces the inputs and weights with theirs.
Targets interpolated_targets(const Recipe& recipe, const Emulator& emulator, const Eigen::MatrixXd& outputs,
                             Eigen::MatrixXd& inputs, Eigen::VectorXd& weights);

}  // namespace cosmobelt
