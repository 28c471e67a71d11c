#pragma once

#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

struct GoodnessOfFit {
  Json summary;
  std::vector<std::string> problems;  ///< toys that failed or met the domain boundary, enough to move a p-value
};

/// How often toys drawn at the best fit, and refitted, reach a higher chi2: in total and in each term. `study` has that
/// one hypothesis. Mocks are replayed whole, which restores the part of chi2 that compression removes.
GoodnessOfFit goodness_of_fit(const ToyStudy& study, const Eigen::VectorXd& best);

}  // namespace cosmobelt
