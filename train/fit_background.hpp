#pragma once

#include "train/training_set.hpp"

namespace cosmobelt {

/// Sets the emulator's `epochs` and, unless the built-in background describes the runs, its `expansion`.
void fit_background(const std::vector<TrainingRun>& runs, const Eigen::VectorXd& weights, Emulator& emulator);

/// A run's point with the theta_s_100 at which the emulator gives the run's h. CLASS's own value carries the noise of
/// its root finding.
Point smoothed_point(const Emulator& emulator, const TrainingRun& run);

}  // namespace cosmobelt
