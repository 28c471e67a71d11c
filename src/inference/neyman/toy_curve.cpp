#include "inference/neyman/toy_curve.hpp"

#include <boost/math/interpolators/pchip.hpp>

namespace cosmobelt {
namespace {

constexpr double kMaxRelativeError = 0.06;  // of ToyInterval::scale

Curve make_excess_curve(const ToyCriterion& criterion, const ToyCurve& curve, int replica) {
  std::vector<double> points;
  std::vector<double> values;
  for (const CurveSample& sample : curve) {
    points.push_back(sample.value);
    values.push_back(sample.replicas[replica]);
  }
  return [&criterion, interpolated = interpolate(std::move(points), std::move(values))](double value) {
    return criterion.to_excess(value, interpolated(value));
  };
}

/// The distance from a crossing over which the excess changes by `noise`. The slope between close samples is itself
/// noisy, so it is the shallowest of the secants to either side over that change, and over a tenth of the interval.
double convert_to_distance(const Curve& excess, const End& end, double noise, const Range& range, double scale) {
  constexpr int kMaxDoublings = 30;
  double distance = 0;
  for (const double limit : {range.lower, range.upper}) {
    const double room = std::abs(limit - end.value);
    for (const double first_step : {2 * noise / std::abs(end.slope), scale / 10}) {
      for (int doublings = 0; doublings < kMaxDoublings && room > 0 && noise > 0; ++doublings) {
        const double step = std::min(std::ldexp(first_step, doublings), room);
        const double change =
            std::abs(excess(step == room ? limit : end.value + std::copysign(step, limit - end.value)));
        if (change < noise && step < room) continue;
        distance = std::max(distance, step * noise / std::max(change, noise));
        break;
      }
    }
  }
  return distance;
}

/// Sets the interpolation error of a crossing between samples `left` and `left` + 1 to the smaller of two estimates.
/// One takes the change of slope to the neighbouring segments for a kink inside the bracket. The other is the distance
/// to the nearer sample if the excess is close to linear there, and else half the bracket.
void estimate_interpolation_error(const ToyCurve& curve, std::ptrdiff_t left, const Curve& excess, double slope,
                                  double scale, ToyCrossing& crossing) {
  const auto has_segment = [&](std::ptrdiff_t i) { return i >= 0 && i + 1 < std::ssize(curve); };
  const auto is_measured = [&](std::ptrdiff_t i) { return !curve[i].is_saturated && !curve[i + 1].is_saturated; };
  const auto get_width = [&](std::ptrdiff_t i) { return curve[i + 1].value - curve[i].value; };
  const auto get_slope = [&](std::ptrdiff_t i) {
    return (curve[i + 1].replicas[0] - curve[i].replicas[0]) / get_width(i);
  };
  const auto get_rise = [&](std::ptrdiff_t i) { return excess(curve[i + 1].value) - excess(curve[i].value); };
  const double from = curve[left].value;
  const double to = curve[left + 1].value;
  const double width = to - from;
  if (!is_measured(left)) {
    const double step = std::min(width, scale) / 2;
    crossing.interpolation_error = width / 2;
    crossing.next_value = curve[left].is_saturated ? to - step : from + step;
    return;
  }

  double kink = curve.size() > 2 && width < scale / 3 ? 0 : kInfinity;
  for (const std::ptrdiff_t i : {left - 1, left + 1}) {
    if (has_segment(i)) kink = std::max(kink, is_measured(i) ? std::abs(get_slope(i) - get_slope(left)) : kInfinity);
  }
  const double lever = 2 * (crossing.value - from) * (to - crossing.value) / width;
  const double from_kink = std::isinf(kink) ? kInfinity : kink * lever / std::abs(slope);

  const std::ptrdiff_t outer = crossing.value - from < to - crossing.value ? left - 1 : left + 1;
  const double slope_ratio =
      has_segment(outer) && is_measured(outer) ? get_rise(outer) / get_width(outer) / (get_rise(left) / width) : 1;
  const bool is_linear = slope_ratio > 1 / 2.5 && slope_ratio < 2.5;
  const double from_distance = is_linear ? std::min(crossing.value - from, to - crossing.value) : width / 2;
  crossing.interpolation_error = std::min(from_kink, from_distance);
  crossing.next_value = is_linear ? crossing.value : std::midpoint(from, to);
}

/// The noisier sample sets the error. Next to a saturated one, only the larger count can reach the tail.
std::uint64_t get_bracket_toy_count(const CurveSample& left, const CurveSample& right) {
  const auto [fewer, more] = std::minmax(left.toy_count, right.toy_count);
  return left.is_saturated || right.is_saturated ? more : fewer;
}

/// Whether invalid toys could move a sample by more than its Monte Carlo error. Those that it has are then a problem
/// next to a crossing, or where they could change its sign.
bool is_moved_by_invalid_toys(const CurveSample& sample) {
  return std::max(sample.max_decrease, sample.max_increase) > spread(sample.replicas);
}

}  // namespace

Curve interpolate(std::vector<double> points, std::vector<double> values) {
  const double first = points.front();
  const double last = points.back();
  if (points.size() >= 4) {
    return [first, last, cubic = boost::math::interpolators::pchip(std::move(points), std::move(values))](double x) {
      return cubic(std::clamp(x, first, last));
    };
  }
  return [last, points = std::move(points), values = std::move(values)](double x) {
    x = std::min(x, last);
    const auto i = std::ranges::lower_bound(points, x) - points.begin();
    return i == 0 ? values[0] : std::lerp(values[i - 1], values[i], (x - points[i - 1]) / (points[i] - points[i - 1]));
  };
}

ToyInterval find_toy_interval(const ToyCriterion& criterion, std::vector<double> nodes, const Range& range,
                              double min_scale) {
  ToyInterval result{{criterion.method, criterion.level, {}}, min_scale};
  std::vector<Curve> excesses;
  for (const ToyCurve& curve : criterion.curves) {
    excesses.push_back(make_excess_curve(criterion, curve, 0));
    for (const CurveSample& sample : curve) {
      nodes.push_back(sample.value);
      if (sample.required_toy_count > 0) result.required_toy_counts[sample.value] = sample.required_toy_count;
      const auto accepts = [&](double change) {
        return criterion.to_excess(sample.value, sample.replicas[0] + change) <= 0;
      };
      if (is_moved_by_invalid_toys(sample) && accepts(-sample.max_decrease) != accepts(sample.max_increase)) {
        result.invalid_toys_problem = sample.invalid_toys_problem;
      }
    }
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  const auto find_decisive_curve = [&](double value) {
    return std::ranges::max_element(excesses, {}, [&](const Curve& excess) { return excess(value); }) -
           excesses.begin();
  };
  auto& pieces = result.interval.pieces =
      accepted_pieces([&](double value) { return excesses[find_decisive_curve(value)](value); }, nodes, range);
  if (!pieces.empty()) result.scale = std::max(min_scale, pieces.back().upper.value - pieces.front().lower.value);

  for (Piece& piece : pieces) {
    for (End* end : {&piece.lower, &piece.upper}) {
      if (end->kind != Limit::crossing) continue;
      const auto index = find_decisive_curve(end->value);
      const ToyCurve& curve = criterion.curves[index];
      const auto right = std::clamp<std::ptrdiff_t>(
          std::ranges::lower_bound(curve, end->value, {}, &CurveSample::value) - curve.begin(), 1,
          std::ssize(curve) - 1);
      const double noise = spread(Replicas::NullaryExpr(kReplicas, [&](Eigen::Index replica) {
        return make_excess_curve(criterion, curve, static_cast<int>(replica))(end->value);
      }));
      ToyCrossing& crossing = result.crossings.emplace_back(
          ToyCrossing{.value = end->value,
                      .monte_carlo_error = convert_to_distance(excesses[index], *end, noise, range, result.scale),
                      .toy_count = get_bracket_toy_count(curve[right - 1], curve[right])});
      estimate_interpolation_error(curve, right - 1, excesses[index], end->slope, result.scale, crossing);
      end->error = crossing.get_error();
      for (const CurveSample* sample : {&curve[right - 1], &curve[right]}) {
        if (!sample->is_saturated && is_moved_by_invalid_toys(*sample)) {
          result.invalid_toys_problem = sample->invalid_toys_problem;
        }
      }
    }
  }
  return result;
}

std::optional<std::string> ToyInterval::find_problem() const {
  if (invalid_toys_problem) return invalid_toys_problem;
  const std::string name = fmt::format("`{}` at level {}", interval.method, interval.level);
  if (!required_toy_counts.empty()) {
    return fmt::format("{}: too few toys lie in the tail to decide the value {:.6g}; raise `toys`", name,
                       required_toy_counts.begin()->first);
  }
  for (const ToyCrossing& crossing : crossings) {
    if (crossing.get_error() <= kMaxRelativeError * scale) continue;
    return fmt::format(
        "{}: the end at {:.6g} has an error of {:.2g}, over {}% of the interval; {}", name, crossing.value,
        crossing.get_error(), 100 * kMaxRelativeError,
        crossing.monte_carlo_error > crossing.interpolation_error ? "raise `toys`" : "give more scan points near it");
  }
  return std::nullopt;
}

Json make_band_json(std::span<const ToyInterval> band, bool are_upper_limits) {
  Json row = {{"level", band.front().interval.level}, {"sigmas", kBandSigmas}};
  std::optional<double> previous;
  for (const ToyInterval& accepted : band) {
    const auto& pieces = accepted.interval.pieces;
    const End end = pieces.empty()     ? End{0, Limit::scan_limit}
                    : are_upper_limits ? pieces.back().upper
                                       : pieces.front().lower;
    const bool is_resolved = !accepted.find_problem();
    const bool has_limit = is_resolved && end.kind == Limit::crossing;
    if (has_limit) {  // Monte Carlo noise must not reverse the order of close limits
      const double earlier = previous.value_or(end.value);
      previous = are_upper_limits ? std::max(end.value, earlier) : std::min(end.value, earlier);
    }
    row["limits"].push_back(has_limit ? Json(*previous) : Json());
    row["errors"].push_back(has_limit ? Json(std::hypot(end.error, *previous - end.value)) : Json());
    row["kinds"].push_back(is_resolved ? name_of(end.kind) : "unresolved");
  }
  return row;
}

}  // namespace cosmobelt
