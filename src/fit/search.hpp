// Many descents at once on a compiled model, to find the basins of chi2.
#pragma once

#include "fit/ceres_fit.hpp"
#include "model/compiled_model.hpp"

namespace cosmobelt {

/// Those that are free within the bounds.
std::vector<int> curved_coordinates(const Space& space, const Bounds& bounds);

/// `y` itself, then copies spread along the curved coordinates.
Eigen::MatrixXd spread_starts(const Space& space, const Bounds& bounds, const Eigen::VectorXd& y, int count);

/// The best of local fits from `count` spread starts.
Minimum fit_from_spread_starts(const Space& space, const Bounds& bounds, const Eigen::VectorXd& y, int count,
                               const std::function<Minimum(const Eigen::VectorXd&)>& descend);

/// Where chains from `starts`, a multiple of kSearchChains, end, deepest first. Each takes `steps` annealing steps
/// before it descends.
std::vector<Minimum> search(const CompiledModel& compiled, const Space& space, const Bounds& bounds,
                            const Eigen::VectorXd& compressed, const Eigen::MatrixXd& starts, int steps);

/// The same from spread starts. Where those are too few for every combination of the curved coordinates' minima, the
/// best result is restarted with one coordinate moved at a time, until that finds nothing lower.
std::vector<Minimum> search_globally(const CompiledModel& compiled, const Space& space, const Bounds& bounds,
                                     const Eigen::VectorXd& compressed, const Eigen::VectorXd& hint, int steps);

}  // namespace cosmobelt
