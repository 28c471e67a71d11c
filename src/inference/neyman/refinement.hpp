// Adds scan points and toys until the crossings of toy intervals are resolved.
#pragma once

#include "inference/neyman/toy_curve.hpp"

namespace cosmobelt {

struct RefinementOptions {
  Range range;
  std::uint64_t max_toys_per_point;
  std::uint64_t toy_budget;  ///< the sum over added points; 0 adds none
  /// Interpolation errors below this fraction of an interval's scale, or half the Monte Carlo error, are left alone.
  double interpolation_tolerance = 0.002;
  std::optional<double> precision;  ///< an absolute limit on the errors, beside the default relative one
};

/// For expected limits, which are many and serve as a guide.
constexpr double kBandInterpolationTolerance = 0.01;

struct PointRequest {
  double value;
  std::uint64_t toy_count;

  /// Points with fewer toys within this distance are dropped. Their noise is independent of this point's, and would
  /// dominate the slope between them.
  double exclusion_radius = 0;
};

class RefinementPlanner {
 public:
  explicit RefinementPlanner(const RefinementOptions& options) : options_(options) {}

  /// The points to measure next; none once the intervals are resolved, or the limits on toys are reached.
  std::vector<PointRequest> plan_round(std::span<const ToyInterval> intervals);

  [[nodiscard]] bool is_excluded(double value, std::uint64_t toy_count) const;

 private:
  void plan_crossing(const ToyCrossing& crossing, double scale);
  void request_point(PointRequest request, double min_separation);

  RefinementOptions options_;
  int round_count_ = 0;
  std::vector<PointRequest> earlier_;
  std::vector<PointRequest> current_;
};

/// Returns find_intervals() for the final points. measure_point(value, toy_count) gives a Point, which has toys().
template <class Point>
std::vector<ToyInterval> refine_points(std::map<double, Point>& points, const RefinementOptions& options,
                                       const auto& find_intervals, const auto& measure_point) {
  for (RefinementPlanner planner(options);;) {
    std::vector<ToyInterval> intervals = find_intervals();
    const std::vector<PointRequest> requests = planner.plan_round(intervals);
    if (requests.empty()) return intervals;
    for (const PointRequest& request : requests) {
      points.insert_or_assign(request.value, measure_point(request.value, request.toy_count));
    }
    std::erase_if(points, [&](const auto& entry) { return planner.is_excluded(entry.first, entry.second.toys()); });
  }
}

}  // namespace cosmobelt
