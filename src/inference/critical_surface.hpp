// The toys' critical value between the nodes of a two-parameter construction.
#pragma once

#include "inference/neyman/distribution.hpp"
#include "inference/surface.hpp"

namespace cosmobelt {

/// Distances in the frame in which a set of points has unit covariance, so that a thin valley is round.
class ValleyMetric {
 public:
  explicit ValleyMetric(const std::vector<PlanePoint>& points);

  [[nodiscard]] Eigen::Vector2d whiten(const PlanePoint& point) const;
  [[nodiscard]] Eigen::Matrix2Xd whiten(const std::vector<PlanePoint>& points) const;

 private:
  Eigen::Vector2d mean_;
  Eigen::Matrix2d whitening_;
};

/// Up to `count` candidates. Each next one has the largest product of its priority and its distance to the nearest of
/// those chosen and the `existing` points.
std::vector<PlanePoint> choose_spread_points(const std::vector<PlanePoint>& candidates,
                                             const std::vector<double>& priorities,
                                             const std::vector<PlanePoint>& existing, const ValleyMetric& metric,
                                             std::size_t count);

/// The study's number of `nodes`, in ascending order, crowded where contours can lie: on Wilks's, or a little inside.
std::vector<PlanePoint> choose_toy_nodes(const Surface& surface, const Study& study);

/// Interpolates the root of the critical value, the radius, with the radial basis function phi(r) = r and a constant.
/// Between two nodes that is close to linear, and it does not overshoot at a jump.
class CriticalSurface {
 public:
  /// `radii` has an entry for each node.
  CriticalSurface(const std::vector<PlanePoint>& nodes, const std::vector<Replicas>& radii, ValleyMetric metric);

  [[nodiscard]] double interpolate(const PlanePoint& point) const;
  [[nodiscard]] double estimate_monte_carlo_error(const PlanePoint& point) const;

  /// From the leave-one-out errors of the nearest nodes, in proportion to the distance from a node.
  [[nodiscard]] double estimate_interpolation_error(const PlanePoint& point) const;

 private:
  [[nodiscard]] Eigen::VectorXd compute_distances(const PlanePoint& point) const;

  ValleyMetric metric_;
  Eigen::Matrix2Xd nodes_;
  Eigen::MatrixXd coefficients_;  ///< a row for each node and one for the constant; a column for each replica
  Eigen::VectorXd error_slopes_;  ///< a node's leave-one-out error over the distance to its nearest neighbour
};

}  // namespace cosmobelt
