// Generation without a fit, for recipes with `fit: false`. It can be stopped at any time and continued.
#pragma once

#include "train/design.hpp"

namespace cosmobelt {

/// The recipe's design, ordered so that every prefix holds the same fraction of each region's training points and
/// held-out points.
std::vector<DesignPoint> make_interleaved_design(const Recipe& recipe);

/// The first `variant.run_count` points of `design` that lie in the variant's regions and that its neutrinos allow.
std::vector<DesignPoint> select_variant_points(const std::vector<DesignPoint>& design, const RecipeVariant& variant);

/// Makes the runs that the recipe's set and its variants' sets lack, advancing all sets in proportion. Returns the run
/// counts under a card's keys.
Json generate_training_sets(const Recipe& recipe, int threads);

}  // namespace cosmobelt
