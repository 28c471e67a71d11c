// What an emulator's network is to give, and how much its errors count.
#pragma once

#include "train/recipe.hpp"
#include "train/training_set.hpp"

namespace cosmobelt {

/// Outputs that get hidden units of their own, so that they cost the others no accuracy.
struct Block {
  int width;
  std::vector<Eigen::Index> rows;
};

/// What the network is to give, one column a run.
struct Targets {
  std::vector<Block> blocks;
  Eigen::MatrixXd outputs;
  Eigen::MatrixXd whitened;
};

/// The outputs in units of the errors of Planck plus a deep patch like SPT-3G's. The lensing potential,
/// BB and sigma8 count as measured to about 1%. Past l = 3200, the second survey is like CMB-S4, and lensing counts for
/// more. No data files are needed for this.
Eigen::MatrixXd whiten(const Eigen::MatrixXd& outputs, const std::vector<int>& nodes);

/// Along their leading principal directions, about their mean.
Eigen::MatrixXd compress(const Eigen::MatrixXd& whitened, const Eigen::VectorXd& weights);

/// The network's outputs, but none of them as the logarithm of a spectrum.
Eigen::MatrixXd scalar_outputs(const std::vector<TrainingRun>& runs);

/// The blocks are the high multipoles, the reionisation bump and the rest.
Targets scalar_targets(const Recipe& recipe, const Emulator& emulator, Eigen::MatrixXd outputs);

/// The blocks are the reionisation bump and the rest. Errors count as cosmic variance has it, until scalars take over.
Targets tensor_targets(const Recipe& recipe, const std::vector<int>& nodes, const std::vector<TrainingRun>& runs);

}  // namespace cosmobelt
