// Refining an emulator for one study: CLASS runs go where the fits of the study's toys end.
#pragma once

#include "train/fit_emulator.hpp"

namespace cosmobelt {

struct Refined {
  FittedEmulator fitted;
  Json test;  ///< the last one, on runs that the emulator has not seen
};

/// Adds rounds of runs to the set, and widens the recipe's domain, until the goal is met, its runs are spent, or the
/// error stops falling.
Refined refine(Recipe& recipe, TrainingSet& set, const std::vector<TrainingRun>& borrowed, const fs::path& data_folder,
               int threads);

}  // namespace cosmobelt
