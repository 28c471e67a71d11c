// Intervals from a quantity that toys measure at some tested values, with errors that include its interpolation.
#pragma once

#include "inference/intervals.hpp"
#include "inference/neyman/distribution.hpp"

namespace cosmobelt {

using Curve = std::function<double(double)>;

/// A monotone cubic through values at ascending points, which is constant beyond them.
Curve interpolate(std::vector<double> points, std::vector<double> values);

/// The quantity at one tested value.
struct CurveSample {
  double value;
  Replicas replicas;
  std::uint64_t toy_count;
  bool is_saturated = false;  ///< too few toys lie in the tail for more than a sign

  /// If even that sign is unknown, the number of toys with which to measure the sample again. Else 0.
  std::uint64_t required_toy_count = 0;

  /// How far toys that failed or were stopped by the emulator's domain could lower or raise replica 0.
  double max_decrease = 0;
  double max_increase = 0;
  std::string invalid_toys_problem;  ///< the validation failure, should that matter
};

/// Ascending in `value`.
using ToyCurve = std::vector<CurveSample>;

/// A method accepts a value where to_excess(value, the interpolated curve) is at most 0 for each of its curves.
struct ToyCriterion {
  std::string method;
  double level;
  std::vector<ToyCurve> curves;
  std::function<double(double, double)> to_excess = [](double /*value*/, double interpolated) { return interpolated; };
};

struct ToyCrossing {
  double value;
  double monte_carlo_error;
  double interpolation_error;
  std::uint64_t toy_count;  ///< the larger one of the samples on its two sides
  double next_value;        ///< where one more sample would lower the interpolation error most

  [[nodiscard]] double get_error() const { return std::hypot(monte_carlo_error, interpolation_error); }
};

struct ToyInterval {
  Interval interval;
  double scale;  ///< what errors are compared with: the interval's extent, but at least the given minimum
  std::vector<ToyCrossing> crossings;
  std::map<double, std::uint64_t> required_toy_counts;  ///< of the samples whose sign is unknown
  std::optional<std::string> invalid_toys_problem;

  /// Why it must not be quoted, if so.
  [[nodiscard]] std::optional<std::string> find_problem() const;
};

/// Acceptance is evaluated at `nodes`, which span `range`, and at the samples.
ToyInterval find_toy_interval(const ToyCriterion& criterion, std::vector<double> nodes, const Range& range,
                              double min_scale);

/// Limits at the median of an ensemble of experiments, and 1 and 2 sigma either way.
constexpr std::array kBandSigmas = {-2, -1, 0, 1, 2};

/// A row of `expected_limits`, from the accepted set for each of kBandSigmas. A limit is the set's last crossing
/// towards the upper or the lower end of the scan. One that has a problem is withheld.
Json make_band_json(std::span<const ToyInterval> band, bool are_upper_limits);

}  // namespace cosmobelt
