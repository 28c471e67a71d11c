#include "inference/region_summary.hpp"

#include "inference/best_fit.hpp"
#include "inference/gaussian.hpp"
#include "inference/intervals.hpp"

namespace cosmobelt {
namespace {

/// Beyond this radius the profile is not known well enough for a contour.
double get_max_radius(const Surface& surface) { return std::sqrt(surface.reach()) - 0.2; }

ImplicitRegion make_level_region(const Surface& surface, double level, const CriticalSurface* critical) {
  const double wilks_radius = std::sqrt(chi2_quantile(level, 2));
  return surface.make_region([=, max_radius = get_max_radius(surface)](const PlanePoint& point) {
    return critical != nullptr ? std::min(critical->interpolate(point), max_radius) : wilks_radius;
  });
}

/// What the vertices of a region and the fits on its outlines show.
class RegionInspection {
 public:
  RegionInspection(const WideModel& model, const Surface& surface, double level, const CriticalSurface* critical)
      : model_(model), surface_(surface), critical_(critical), region_(make_level_region(surface, level, critical)) {}

  void inspect_outline(const Outline& outline) {
    constexpr std::size_t kFitsPerOutline = 32;
    std::vector<PlanePoint> checked;
    for (std::size_t i = 0; i < outline.size(); ++i) {
      const Vertex& vertex = outline[i];
      const Vertex& next = outline[(i + 1) % outline.size()];
      if (vertex.kind == Vertex::Kind::domain_boundary) {
        limits.insert(Limit::emulator_edge);
      } else if (vertex.kind == Vertex::Kind::crossing) {
        inspect_crossing(vertex, next);
      } else {
        const Range& scanned = surface_.scanned(vertex.axis);
        const Limit limit = vertex.kind == Vertex::Kind::lower_rim ? scanned.below : scanned.above;
        limits.insert(limit);
        if (limit == Limit::bound) active_bounds.insert(name_of(surface_.param(vertex.axis)));
      }
      if (i % (outline.size() / kFitsPerOutline + 1) == 0) checked.push_back(vertex.point);
    }
    const std::vector<Minimum> fits = surface_.fit_points(checked);
    for (std::size_t i = 0; i < checked.size(); ++i) {
      if (std::isinf(fits[i].chi2)) {
        limits.insert(Limit::emulator_edge);
        continue;
      }
      inspect_fit(checked[i], fits[i], true);
      // In t, since the root magnifies errors where an outline follows the rim past the best fit.
      const double radius = surface_.get_mesh().interpolate_radius(checked[i]);
      const double contour_radius = radius - region_.excess(checked[i]);
      const double t_error = std::abs(fits[i].chi2 - surface_.best().chi2 - radius * radius) + kernel::kDropTolerance;
      profile_error = std::max(profile_error, t_error / (2 * std::max(contour_radius, 0.1)));
    }
  }

  void inspect_accepted_nodes() {
    constexpr double kNearContour = 0.1;  // in sigma
    for (const auto& [node, fit] : surface_.fits()) {
      if (!(surface_.t(node) < surface_.reach())) continue;
      if (const double excess = region_.excess(node); excess <= 0) inspect_fit(node, fit, excess > -kNearContour);
    }
  }

  std::set<Limit> limits;
  std::set<std::string> active_bounds;
  std::optional<std::string> first_fit_problem;
  bool exceeds_reach = false;
  double profile_error = 0;  ///< of the interpolated t and of the polygon; like the others, the largest, in sigma
  double critical_error = 0;
  double monte_carlo_error = 0;

 private:
  void inspect_crossing(const Vertex& vertex, const Vertex& next) {
    double polygon_error = std::abs(region_.excess(vertex.point));
    if (next.kind == Vertex::Kind::crossing) {
      const PlanePoint middle = {(vertex.point[0] + next.point[0]) / 2, (vertex.point[1] + next.point[1]) / 2};
      polygon_error = std::max(polygon_error, std::abs(region_.excess(middle)));
    }
    if (!std::isfinite(polygon_error)) {
      limits.insert(Limit::emulator_edge);
      return;
    }
    profile_error = std::max(profile_error, polygon_error + surface_.get_mesh().estimate_radius_error(vertex.point));
    if (critical_ == nullptr) return;
    if (critical_->interpolate(vertex.point) >= get_max_radius(surface_)) exceeds_reach = true;
    critical_error = std::max(critical_error, critical_->estimate_interpolation_error(vertex.point));
    monte_carlo_error = std::max(monte_carlo_error, critical_->estimate_monte_carlo_error(vertex.point));
  }

  void inspect_fit(const PlanePoint& point, const Minimum& fit, bool is_on_outline) {
    const Bounds bounds = surface_.bounds_at(point);
    if (is_on_outline) active_bounds.insert_range(find_active_bounds(model_, fit.y, bounds));
    if (first_fit_problem) return;
    first_fit_problem = fit_problem(model_, fit, bounds, "the fit at " + describe_point(surface_.at(point)));
  }

  const WideModel& model_;
  const Surface& surface_;
  const CriticalSurface* critical_;
  ImplicitRegion region_;
};

}  // namespace

std::vector<Outline> trace_region(const Surface& surface, double level, const CriticalSurface* critical) {
  const ImplicitRegion region = make_level_region(surface, level, critical);
  std::vector<Outline> outlines = trace_outlines(region);
  for (Outline& outline : outlines) outline = simplify_outline(outline, region);
  return outlines;
}

RegionSummary summarize_region(const WideModel& model, const Surface& surface, double level,
                               const CriticalSurface* critical) {
  const std::string method = critical != nullptr ? "neyman" : "graphical";
  RegionInspection found(model, surface, level, critical);
  std::vector<Contour> contours;
  for (const Outline& outline : trace_region(surface, level, critical)) {
    found.inspect_outline(outline);
    contours.push_back(to_contour(outline));
  }
  found.inspect_accepted_nodes();
  const double error = std::hypot(found.profile_error, found.critical_error, found.monte_carlo_error);

  std::vector<std::string> problems;
  const std::string name = fmt::format("the {} region at level {}", method, level);
  if (found.first_fit_problem) problems.push_back(*found.first_fit_problem);
  if (found.limits.contains(Limit::emulator_edge)) {
    problems.push_back("a region reaches the emulator's edge; " + get_domain_remedy(model));
  }
  if (contours.empty()) problems.push_back(name + " holds no point of the scan; move the scan, or leave it empty");
  if (found.exceeds_reach) {
    problems.emplace_back(
        "the toys accept points far beyond Wilks's region, where no fits were made; add a wider level");
  } else if (!surface.get_mesh().is_complete()) {
    problems.push_back(fmt::format("the profile is not resolved by {} fits; narrow the scan", surface.fits().size()));
  } else if (!(error <= kMaxRegionError)) {
    const char* remedy = found.profile_error >= std::max(found.critical_error, found.monte_carlo_error)
                             ? "narrow the scan, or give more points"
                         : found.critical_error >= found.monte_carlo_error ? "raise `nodes`"
                                                                           : "raise `toys`";
    problems.push_back(fmt::format("{} has an error of {:.2g} sigma, above the limit of {}; {}", name, error,
                                   kMaxRegionError, remedy));
  }

  Json limits = Json::array();
  for (const Limit limit : found.limits) limits.push_back(name_of(limit));
  return {{{"method", method},
           {"level", level},
           {"params", Json::array({name_of(surface.param(0)), name_of(surface.param(1))})},
           {"contours", contours},
           {"limited_by", limits},
           {"active_bounds", found.active_bounds},
           {"error_in_sigma", error}},
          problems};
}

}  // namespace cosmobelt
