#pragma once

#include "train/fit_background.hpp"
#include "train/recipe.hpp"

namespace cosmobelt {

/// Those that lie in the domain and are, or are not, held out.
std::vector<TrainingRun> select_runs(std::vector<TrainingRun> runs, const Domain& domain, bool held_out);

struct FittedEmulator {
  Emulator emulator;
  std::size_t runs;             ///< that it was fitted to
  std::vector<Point> outliers;  ///< and those that were screened out
  Eigen::MatrixXd features;     ///< of each run that counts, multiplied by its weight
};

/// To the set's training runs and the borrowed ones.
FittedEmulator fit_emulator(const Recipe& recipe, const TrainingSet& set, const std::vector<TrainingRun>& borrowed);

}  // namespace cosmobelt
