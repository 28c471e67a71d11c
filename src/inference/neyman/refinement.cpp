#include "inference/neyman/refinement.hpp"

namespace cosmobelt {

std::vector<PointRequest> RefinementPlanner::plan_round(std::span<const ToyInterval> intervals) {
  constexpr int kMaxRounds = 20;
  earlier_.append_range(std::exchange(current_, {}));
  if (++round_count_ > kMaxRounds) return {};
  for (const ToyInterval& interval : intervals) {
    for (const auto& [value, toy_count] : interval.required_toy_counts) request_point({value, toy_count}, 0);
  }
  if (!current_.empty()) return current_;  // crossings mean little until those are measured
  for (const ToyInterval& interval : intervals) {
    for (const ToyCrossing& crossing : interval.crossings) plan_crossing(crossing, interval.scale);
  }
  return current_;
}

void RefinementPlanner::plan_crossing(const ToyCrossing& crossing, double scale) {
  constexpr double kTargetRelativeError = 0.03;
  const double precision = options_.precision.value_or(kInfinity);
  const double target = std::min(kTargetRelativeError * scale, 0.85 * precision);
  const double noise = crossing.monte_carlo_error;
  if (noise > target && noise > crossing.interpolation_error && crossing.toy_count < options_.max_toys_per_point) {
    // Two points that enclose the crossing share their draws, so the slope between them is precise.
    const double factor = std::clamp(1.5 * std::pow(noise / target, 2), 2.0, 300.0);
    const auto toy_count = std::min(static_cast<std::uint64_t>(factor * static_cast<double>(crossing.toy_count)),
                                    options_.max_toys_per_point);
    const double half_width = std::clamp(2.5 * noise, 0.02 * scale, 0.15 * scale);
    for (const double side : {-1, 1}) {
      const double value = std::clamp(crossing.value + side * half_width, options_.range.lower, options_.range.upper);
      request_point({value, toy_count, 2 * half_width}, half_width / 2);
    }
    return;
  }
  const double tolerance =
      std::max(std::min(noise, 2 * target) / 2, std::min(options_.interpolation_tolerance * scale, precision / 2));
  if (crossing.interpolation_error > tolerance) {
    request_point({crossing.next_value, crossing.toy_count}, crossing.interpolation_error);
  }
}

/// Does nothing if a point of this round within `min_separation` serves as well, or if a limit is in the way.
void RefinementPlanner::request_point(PointRequest request, double min_separation) {
  for (const auto* requests : {&earlier_, &current_}) {
    for (const PointRequest& other : *requests) {
      if (std::abs(other.value - request.value) >= other.exclusion_radius) continue;
      request.toy_count = std::max(request.toy_count, other.toy_count);
    }
  }
  const auto has_point_within = [&](const std::vector<PointRequest>& requests, double distance) {
    return std::ranges::any_of(requests, [&](const PointRequest& other) {
      return std::abs(other.value - request.value) <= distance && other.toy_count >= request.toy_count;
    });
  };
  if (has_point_within(current_, min_separation) || has_point_within(earlier_, 0)) return;
  if (request.toy_count > std::min(options_.max_toys_per_point, options_.toy_budget)) return;
  options_.toy_budget -= request.toy_count;
  current_.push_back(request);
}

bool RefinementPlanner::is_excluded(double value, std::uint64_t toy_count) const {
  const auto excludes = [&](const PointRequest& request) {
    return request.toy_count > toy_count && std::abs(request.value - value) < request.exclusion_radius;
  };
  return value != options_.range.lower && value != options_.range.upper &&
         (std::ranges::any_of(earlier_, excludes) || std::ranges::any_of(current_, excludes));
}

}  // namespace cosmobelt
