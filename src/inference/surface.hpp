// The observed data's profile likelihood in two parameters.
#pragma once

#include "inference/profile.hpp"
#include "inference/surface_mesh.hpp"

namespace cosmobelt {

/// It is fitted on the scan's lattice, but only around the points within reach of the minimum, and on finer lattices
/// where interpolation needs them. Further valleys are looked for along each parameter's own profile, and by descending
/// from a coarse subset of the lattice.
class Surface {
 public:
  using Node = PlanePoint;  ///< the values of the two parameters

  Surface(const GlobalFitter& fitter, int threads);

  [[nodiscard]] const Minimum& best() const { return best_; }
  [[nodiscard]] Param param(int axis) const { return params_.at(axis); }
  [[nodiscard]] const Range& scanned(int axis) const { return scanned_.at(axis); }
  [[nodiscard]] double reach() const { return reach_; }
  [[nodiscard]] const SurfaceMesh& get_mesh() const { return *mesh_; }

  /// A fit has an infinite chi2 where the emulator does not reach.
  [[nodiscard]] const std::map<Node, Minimum>& fits() const { return fits_; }
  [[nodiscard]] double t(const Node& node) const { return std::max(fits_.at(node).chi2 - best_.chi2, 0.0); }
  [[nodiscard]] Json at(const Node& node) const;
  [[nodiscard]] Bounds bounds_at(const Node& node) const;

  /// Fits at any points of the scan, each from the nearest fitted node. They are not stored.
  [[nodiscard]] std::vector<Minimum> fit_points(const std::vector<Node>& points) const;

  /// The same, stored in fits().
  void add_nodes(const std::vector<Node>& nodes);

  /// Toys at the conditional best fit of a fitted node.
  [[nodiscard]] Hypothesis hypothesis(const Node& node) const;

  /// Up to eight fitted nodes, spread along the widest of Wilks's contours.
  [[nodiscard]] const std::vector<Node>& get_contour_nodes() const { return contour_nodes_; }

  /// Where the interpolated sqrt(t) is at most `get_radius`. It refers to this object.
  [[nodiscard]] ImplicitRegion make_region(std::function<double(const Node&)> get_radius) const;

 private:
  using Index = std::array<int, 2>;  ///< in the scan's lattice

  [[nodiscard]] Node get_node(const Index& index) const { return {values_[0][index[0]], values_[1][index[1]]}; }

  /// The index itself, then those on the lattice that are `stride` away.
  [[nodiscard]] std::vector<Index> list_neighbourhood(const Index& index, int stride) const;

  /// Among those of `nodes` that have a finite fit; the best fit if there is none.
  [[nodiscard]] const Eigen::VectorXd& find_nearest_fit(const Node& point, const std::vector<Node>& nodes) const;
  [[nodiscard]] Minimum fit_node(const Node& node, const Eigen::VectorXd& hint) const;

  /// Makes the fits that the nodes lack, each from the nearest fitted node of its group.
  void fit_groups(const std::vector<std::vector<Node>>& groups);

  /// The local minima of the lattice that descents from a coarse subset end at.
  std::vector<Node> find_lattice_minima();

  void add_contour_nodes(double radius);

  const GlobalFitter& fitter_;
  int threads_;
  double reach_;
  std::array<Param, 2> params_{};
  std::array<std::vector<double>, 2> values_;
  std::array<Range, 2> scanned_{};
  Minimum best_;
  std::map<Node, Minimum> fits_;
  std::optional<SurfaceMesh> mesh_;
  std::vector<Node> contour_nodes_;
};

}  // namespace cosmobelt
