// The interpolation of a two-parameter profile within one cell of its lattice.
#pragma once

#include "inference/contours.hpp"

namespace cosmobelt {

/// chi2 on 5 x 5 nodes. If it is finite at all of them the interpolant is biquartic, and so exact for a Gaussian of any
/// correlation. Otherwise it is bilinear, and infinite next to a node with an infinite chi2.
class SurfacePatch {
 public:
  static constexpr int kSide = 5;
  using Ticks = std::array<double, kSide>;
  using Values = Eigen::Matrix<double, kSide, kSide>;

  SurfacePatch(const std::array<Ticks, 2>& ticks, const Values& chi2);

  [[nodiscard]] bool is_finite() const { return is_finite_; }
  [[nodiscard]] double interpolate(const PlanePoint& point) const;

  /// An estimate of the largest error in chi2 near the point, from interpolants of lower order.
  [[nodiscard]] double estimate_error(const PlanePoint& point) const;

  /// Points that sample the patch: a 9 x 9 grid, the minimum along each line of that grid, and the overall minimum. A
  /// valley that crosses the patch holds some of them, however thin it is.
  [[nodiscard]] std::vector<PlanePoint> make_probes() const;

  /// The largest difference in sqrt(chi2 - best_chi2) between adjacent finite nodes; infinite if an axis has no such
  /// pair.
  [[nodiscard]] double find_max_step(double best_chi2) const;

 private:
  /// The point of the line through `point`, along `axis`, with the lowest interpolated chi2.
  [[nodiscard]] PlanePoint minimize_along(int axis, PlanePoint point) const;

  /// Of the interval between ticks that holds the value.
  [[nodiscard]] int find_interval(int axis, double value) const;

  std::array<Ticks, 2> ticks_;
  Values chi2_;
  bool is_finite_;
  Values residuals_;  ///< at each node, the estimated error
};

}  // namespace cosmobelt
