#include "inference/contours.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

namespace cosmobelt {
namespace {

using LatticeIndex = std::array<std::int64_t, 2>;

/// Follows outlines on a lattice with indices from 0 to `last`.
class OutlineTracer {
 public:
  OutlineTracer(LatticeIndex last, std::function<PlanePoint(const LatticeIndex&)> get_point,
                std::function<double(const LatticeIndex&)> get_excess)
      : last_(last), get_point_(std::move(get_point)), get_excess_(std::move(get_excess)) {}

  /// Traces an outline that passes between two nodes, of which only `inner` is accepted.
  void trace_between(LatticeIndex inner, LatticeIndex outer) {
    while (std::abs(inner[0] - outer[0]) + std::abs(inner[1] - outer[1]) > 1) {
      LatticeIndex middle = {inner[0] + (outer[0] - inner[0]) / 2, inner[1] + (outer[1] - inner[1]) / 2};
      if (middle == inner) middle[0] = outer[0];
      (evaluate(middle) <= 0 ? inner : outer) = middle;
    }
    follow_outline(inner, outer);
  }

  /// Traces the outline along the rim, if the accepted node lies on it.
  void trace_rim(const LatticeIndex& inner) {
    for (const int axis : {0, 1}) {
      for (const int step : {-1, 1}) {
        LatticeIndex outer = inner;
        outer.at(axis) += step;
        if (!contains(outer)) follow_outline(inner, outer);
      }
    }
  }

  [[nodiscard]] double evaluate(const LatticeIndex& node) const {
    return contains(node) ? get_excess_(node) : std::numeric_limits<double>::infinity();
  }

  std::vector<Outline> outlines;

 private:
  [[nodiscard]] bool contains(const LatticeIndex& node) const {
    return node[0] >= 0 && node[1] >= 0 && node[0] <= last_[0] && node[1] <= last_[1];
  }

  /// Accepted nodes that touch only at a corner are joined, as those of a thin diagonal valley must be.
  void follow_outline(LatticeIndex inner, LatticeIndex outer) {
    Outline outline;
    double inner_excess = evaluate(inner);
    double outer_excess = evaluate(outer);
    while (visited_.emplace(inner, outer).second) {
      outline.push_back(make_vertex(inner, outer, inner_excess, outer_excess));
      const LatticeIndex forward = {inner[1] - outer[1], outer[0] - inner[0]};
      const LatticeIndex after_outer = {outer[0] + forward[0], outer[1] + forward[1]};
      const LatticeIndex after_inner = {inner[0] + forward[0], inner[1] + forward[1]};
      if (const double diagonal = evaluate(after_outer); diagonal <= 0) {
        std::tie(inner, inner_excess) = std::pair(after_outer, diagonal);
      } else if (const double ahead = evaluate(after_inner); ahead <= 0) {
        std::tie(inner, inner_excess, outer, outer_excess) = std::tuple(after_inner, ahead, after_outer, diagonal);
      } else {
        std::tie(outer, outer_excess) = std::pair(after_inner, ahead);
      }
    }
    if (!outline.empty()) outlines.push_back(std::move(outline));
  }

  [[nodiscard]] Vertex make_vertex(const LatticeIndex& inner, const LatticeIndex& outer, double inner_excess,
                                   double outer_excess) const {
    const int axis = inner[0] != outer[0] ? 0 : 1;
    const PlanePoint node = get_point_(inner);
    Vertex vertex{node, node, Vertex::Kind::crossing, axis, -inner_excess, outer_excess};
    if (!contains(outer)) {
      vertex.kind = outer.at(axis) < 0 ? Vertex::Kind::lower_rim : Vertex::Kind::upper_rim;
    } else if (!std::isfinite(outer_excess)) {
      vertex.kind = Vertex::Kind::domain_boundary;
    } else {
      vertex.point.at(axis) =
          std::lerp(node.at(axis), get_point_(outer).at(axis), inner_excess / (inner_excess - outer_excess));
    }
    return vertex;
  }

  LatticeIndex last_;
  std::function<PlanePoint(const LatticeIndex&)> get_point_;
  std::function<double(const LatticeIndex&)> get_excess_;
  std::set<std::pair<LatticeIndex, LatticeIndex>> visited_;
};

/// A few nodes that the lattice cuts off from the tip of a thin region, or of a thin hole.
bool is_lattice_artefact(const Outline& outline) {
  constexpr std::size_t kMaxVertices = 32;
  constexpr double kMaxDepth = 0.01;
  return outline.size() <= kMaxVertices &&
         (std::ranges::max(outline, {}, &Vertex::inner_depth).inner_depth < kMaxDepth ||
          std::ranges::max(outline, {}, &Vertex::outer_depth).outer_depth < kMaxDepth);
}

/// The domain boundary is known to one cell of the profile's mesh, whose corners leave specks beside it.
void remove_boundary_specks(std::vector<Outline>& outlines) {
  constexpr std::size_t kMaxVertices = 64;
  const auto is_on_boundary = [](const Vertex& vertex) { return vertex.kind == Vertex::Kind::domain_boundary; };
  const bool has_main_outline = std::ranges::any_of(outlines, [&](const Outline& outline) {
    return outline.size() > kMaxVertices && std::ranges::any_of(outline, is_on_boundary);
  });
  std::erase_if(outlines, [&](const Outline& outline) {
    return has_main_outline && outline.size() <= kMaxVertices && std::ranges::any_of(outline, is_on_boundary);
  });
}

struct LatticeTrace {
  std::vector<Outline> outlines;
  std::array<double, 2> max_change{};  ///< of the excess between neighbouring nodes, along each axis
};

LatticeTrace trace_on_lattice(const ImplicitRegion& region, const LatticeIndex& last) {
  const auto get_point = [&](const LatticeIndex& node) {
    PlanePoint point;
    for (const int axis : {0, 1}) {
      point.at(axis) = std::lerp(region.lower.at(axis), region.upper.at(axis),
                                 static_cast<double>(node.at(axis)) / static_cast<double>(last.at(axis)));
    }
    return point;
  };
  OutlineTracer tracer(last, get_point, [&](const LatticeIndex& node) { return region.excess(get_point(node)); });
  LatticeTrace trace;
  for (const auto& group : region.seed_groups) {
    std::vector<LatticeIndex> inner;
    std::vector<LatticeIndex> outer;
    for (const PlanePoint& seed : group) {
      LatticeIndex node;
      for (const int axis : {0, 1}) {
        const double fraction =
            (seed.at(axis) - region.lower.at(axis)) / (region.upper.at(axis) - region.lower.at(axis));
        node.at(axis) = std::llround(fraction * static_cast<double>(last.at(axis)));
      }
      const double excess = tracer.evaluate(node);
      (excess <= 0 ? inner : outer).push_back(node);
      if (excess <= 0 || !std::isfinite(excess)) continue;
      // An island that falls between the nodes has no outline to show that the lattice is too coarse.
      if (const double at_seed = region.excess(seed); at_seed < -0.01) {
        for (const int axis : {0, 1}) {
          PlanePoint moved = seed;
          moved.at(axis) = get_point(node).at(axis);
          const double change = std::abs(region.excess(moved) - at_seed);
          if (std::isfinite(change)) trace.max_change.at(axis) = std::max(trace.max_change.at(axis), 2 * change);
        }
      }
    }
    for (const LatticeIndex& node : inner) tracer.trace_rim(node);
    if (inner.empty() || outer.empty()) continue;
    for (std::size_t i = 0; i < std::max(inner.size(), outer.size()); ++i) {
      tracer.trace_between(inner[i % inner.size()], outer[i % outer.size()]);
    }
  }
  trace.outlines = std::move(tracer.outlines);
  for (const Outline& outline : trace.outlines) {
    for (const Vertex& vertex : outline) {
      double& change = trace.max_change.at(vertex.axis);
      if (vertex.kind == Vertex::Kind::crossing) change = std::max(change, vertex.inner_depth + vertex.outer_depth);
    }
  }
  return trace;
}

}  // namespace

std::vector<Outline> trace_outlines(const ImplicitRegion& region) {
  constexpr double kMaxChange = 0.15;
  constexpr std::size_t kMaxVertices = 100'000;  // reached only at a discontinuity, or beyond a correlation of 0.99999
  constexpr std::int64_t kMaxIntervals = std::int64_t{1} << 36U;
  for (LatticeIndex last = {256, 256};;) {
    LatticeTrace trace = trace_on_lattice(region, last);
    std::size_t vertex_count = 0;
    for (const Outline& outline : trace.outlines) vertex_count += outline.size();
    const LatticeIndex previous = last;
    for (const int axis : {0, 1}) {
      if (trace.max_change.at(axis) <= kMaxChange || last.at(axis) >= kMaxIntervals) continue;
      last.at(axis) *= trace.max_change.at(axis) > 2 * kMaxChange ? 4 : 2;
    }
    if (last != previous && vertex_count < kMaxVertices) continue;
    std::erase_if(trace.outlines, is_lattice_artefact);
    remove_boundary_specks(trace.outlines);
    return std::move(trace.outlines);
  }
}

Outline simplify_outline(const Outline& outline, const ImplicitRegion& region) {
  constexpr double kTolerance = 0.001;
  const std::size_t max_span = outline.size() / 32 + 1;
  const auto is_chord_accurate = [&](const Vertex& from, const Vertex& to) {
    if (from.kind != Vertex::Kind::crossing) return from.kind != Vertex::Kind::domain_boundary;
    return std::ranges::all_of(std::array{0.25, 0.5, 0.75}, [&](double fraction) {
      return std::abs(region.excess({std::lerp(from.point[0], to.point[0], fraction),
                                     std::lerp(from.point[1], to.point[1], fraction)})) < kTolerance;
    });
  };
  Outline simplified;
  for (std::size_t first = 0; first < outline.size();) {
    const Vertex& from = simplified.emplace_back(outline[first]);
    const auto is_same_kind = [&](const Vertex& other) {
      return other.kind == from.kind && (from.kind == Vertex::Kind::crossing || other.axis == from.axis);
    };
    std::size_t span = 0;
    while (span < max_span && first + span + 1 < outline.size() && is_same_kind(outline[first + span + 1])) ++span;
    while (span > 1 && !is_chord_accurate(from, outline[first + span])) span = span * 3 / 4;
    first += std::max<std::size_t>(span, 1);
  }
  return simplified;
}

Contour to_contour(const Outline& outline) {
  Contour contour;
  for (const Vertex& vertex : outline) {
    if (contour.empty() || vertex.point != contour.back()) contour.push_back(vertex.point);
  }
  contour.push_back(contour.front());
  return contour;
}

}  // namespace cosmobelt
