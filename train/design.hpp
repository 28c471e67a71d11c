// Where CLASS is run.
#pragma once

#include "train/recipe.hpp"

namespace cosmobelt {

struct DesignPoint {
  Point point;
  bool held_out;
  int region;  ///< index into the recipe's
};

/// For each region, a Sobol sequence to train on and independent uniform draws to test on. Raising
/// `runs` or `held_out` keeps the earlier points.
std::vector<DesignPoint> make_design(const Recipe& recipe);

}  // namespace cosmobelt
