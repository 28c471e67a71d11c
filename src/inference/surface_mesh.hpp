// An adaptive mesh on which a two-parameter profile is interpolated.
#pragma once

#include <deque>
#include <limits>
#include <optional>

#include "inference/surface_patch.hpp"

namespace cosmobelt {

/// Quadtrees of patches over the scan. A cell is fitted when a point within reach is found in it or on its border, so
/// the mesh follows valleys, and it is split while its interpolation is too inaccurate within reach.
class SurfaceMesh {
 public:
  /// What the mesh asks of the profile.
  struct Source {
    /// Makes the fits that the nodes lack. The nodes of each cell come as a list of their own.
    std::function<void(const std::vector<std::vector<PlanePoint>>&)> fit_cells;
    std::function<double(const PlanePoint&)> get_chi2;  ///< of a fitted node
    std::function<double()> get_best_chi2;
    std::function<bool()> has_budget;
  };

  /// Values of sqrt(t).
  struct Radii {
    double innermost;  ///< that a contour is expected to have
    double outermost;  ///< likewise
    double reach;      ///< beyond which nothing is needed
    double tolerance;  ///< of the interpolation, out to the outermost contour
  };

  /// `seeds` are points within reach. The cells of the `candidates`, which may hold such points, are fitted too.
  SurfaceMesh(const std::array<std::vector<double>, 2>& lattice, const Source& source, const Radii& radii,
              const std::vector<PlanePoint>& seeds, const std::vector<PlanePoint>& candidates);

  /// sqrt(t), or twice the reach where nothing was fitted. It is infinite where the emulator has no point.
  [[nodiscard]] double interpolate_radius(const PlanePoint& point) const;
  [[nodiscard]] double estimate_radius_error(const PlanePoint& point) const;

  /// The probes of each cell that has a point within reach.
  [[nodiscard]] std::vector<std::vector<PlanePoint>> collect_probes() const;

  /// False if the source's budget ended before every valley was followed.
  [[nodiscard]] bool is_complete() const { return is_complete_; }

 private:
  struct Cell {
    std::array<SurfacePatch::Ticks, 2> ticks;
    int depth = 0;
    double parent_error = std::numeric_limits<double>::infinity();
    std::size_t first_child = 0;  ///< of four; 0 for a leaf
    std::optional<SurfacePatch> patch;
    std::vector<PlanePoint> seeds;   ///< points within reach that other cells have found
    std::vector<PlanePoint> probes;  ///< empty unless one is within reach
  };

  [[nodiscard]] std::size_t find_leaf(const PlanePoint& point) const;
  [[nodiscard]] double to_radius(double chi2) const;
  [[nodiscard]] double estimate_radius_error(const SurfacePatch& patch, const PlanePoint& point) const;

  void fit_patches(const std::vector<std::size_t>& indices, const Source& source);

  /// Splits a fitted leaf, or accepts it. Returns the seeds for its children or its neighbours.
  std::vector<PlanePoint> examine_leaf(std::size_t index);
  void split_leaf(std::size_t index, double error);

  Radii radii_;
  double best_chi2_ = 0;
  bool is_complete_ = true;
  std::array<std::vector<double>, 2> root_borders_;  ///< between root cells, without the ends of the scan
  std::deque<Cell> cells_;
};

}  // namespace cosmobelt
