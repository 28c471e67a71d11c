// Fits of the observed data to CLASS itself, in two runs each.
//
// CLASS runs at the emulator's minimum. Its difference from the emulator there is added to the model, which is fitted
// again, and CLASS runs at the new minimum.
#pragma once

#include "inference/exact_checks.hpp"

namespace cosmobelt {

struct CorrectedFit {
  Eigen::VectorXd first_prediction;  ///< CLASS's, at the emulator's minimum
  Eigen::VectorXd y;
  double chi2;  ///< CLASS's at y, without the offset
};

/// For each of the emulator's minima within its bounds. Throws if CLASS fails.
std::vector<CorrectedFit> correct_fits(const WideModel& model, ExactChecks& checks,
                                       const std::vector<Eigen::VectorXd>& ys, const std::vector<Bounds>& bounds);

}  // namespace cosmobelt
