// The outlines of a region, by marching squares.
#pragma once

#include <array>
#include <functional>
#include <vector>

namespace cosmobelt {

using PlanePoint = std::array<double, 2>;
using Contour = std::vector<PlanePoint>;

struct Vertex {
  enum class Kind : std::uint8_t {
    crossing,         ///< the excess is zero here
    lower_rim,        ///< the rectangle ends along `axis`
    upper_rim,        ///< likewise
    domain_boundary,  ///< the next node has an infinite excess
  };

  PlanePoint point;
  PlanePoint inner_node;  ///< the accepted lattice node beside it, which rounding errors in the excess do not move
  Kind kind;
  int axis;            ///< of the lattice edge that it lies on
  double inner_depth;  ///< -excess at the inner node
  double outer_depth;  ///< excess at the outer node
};

/// A closed loop with the region on its left. The first vertex is not repeated.
using Outline = std::vector<Vertex>;

/// The points of a rectangle at which excess <= 0. The excess is in sigma.
struct ImplicitRegion {
  std::function<double(const PlanePoint&)> excess;
  PlanePoint lower;
  PlanePoint upper;

  /// Groups of nearby points. An outline is found if it separates two points of a group, or if it follows the rim
  /// beside an accepted one.
  std::vector<std::vector<PlanePoint>> seed_groups;
};

/// One outline for each island and each hole, on a lattice that is refined until the excess changes by at most 0.15
/// between the nodes on either side of an outline. Only nodes beside an outline are evaluated.
std::vector<Outline> trace_outlines(const ImplicitRegion& region);

/// Without the vertices whose removal moves the outline by less than 0.001 sigma.
Outline simplify_outline(const Outline& outline, const ImplicitRegion& region);

/// With the first point repeated at the end.
Contour to_contour(const Outline& outline);

}  // namespace cosmobelt
