// Fills the training set of a recipe with CLASS runs.
#pragma once

#include "train/design.hpp"
#include "train/training_set.hpp"

namespace cosmobelt {

/// The recipe's own set, which may be empty, with the standard values of any custom parameters that are new to it.
TrainingSet open_training_set(const Recipe& recipe);

/// The training runs of the recipe's borrowed sets, which must be sampled at `nodes`.
std::vector<TrainingRun> borrowed_runs(const Recipe& recipe, const std::vector<int>& nodes);

/// The points of the recipe's design that the set lacks. Runs of earlier designs stay in it.
std::vector<DesignPoint> missing_points(const Recipe& recipe, const TrainingSet& set);

/// Has CLASS run at the points, and saves the set as it grows. Failed runs are counted, and left out.
void add_runs(const Recipe& recipe, const std::vector<DesignPoint>& points, int threads, TrainingSet& set);

}  // namespace cosmobelt
