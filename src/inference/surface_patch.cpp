#include "inference/surface_patch.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cosmobelt {
namespace {

constexpr int kPatchSide = SurfacePatch::kSide;
using PatchWeights = Eigen::Matrix<double, kPatchSide, 1>;

/// Of the Lagrange polynomial through the ticks whose bits are set in `mask`.
PatchWeights compute_lagrange_weights(const SurfacePatch::Ticks& ticks, double value, unsigned mask = 0b11111U) {
  PatchWeights weights = PatchWeights::Zero();
  for (unsigned i = 0; i < kPatchSide; ++i) {
    if ((mask >> i & 1U) == 0) continue;
    double numerator = 1;
    double denominator = 1;
    for (unsigned j = 0; j < kPatchSide; ++j) {
      if (j == i || (mask >> j & 1U) == 0) continue;
      numerator *= value - ticks[j];
      denominator *= ticks[i] - ticks[j];
    }
    weights[i] = numerator / denominator;
  }
  return weights;
}

/// The lowest of 9 samples, refined by golden-section search. An end of the range is returned exactly.
template <class Function>
double minimize_on_range(const Function& function, double lower, double upper) {
  constexpr int kIntervals = 8;
  constexpr double kGoldenSection = 0.381966;
  const auto get_sample = [&](int i) { return std::lerp(lower, upper, std::clamp(i, 0, kIntervals) / 8.0); };
  int lowest = 0;
  double minimum = function(lower);
  for (int i = 1; i <= kIntervals; ++i) {
    if (const double value = function(get_sample(i)); value < minimum) std::tie(lowest, minimum) = std::pair(i, value);
  }
  double left = get_sample(lowest - 1);
  double best = get_sample(lowest);
  double right = get_sample(lowest + 1);
  for (int iteration = 0; iteration < 24; ++iteration) {
    const bool goes_left = best - left > right - best;
    const double trial = std::lerp(best, goes_left ? left : right, kGoldenSection);
    if (const double value = function(trial); value < minimum) {
      (goes_left ? right : left) = std::exchange(best, trial);
      minimum = value;
    } else {
      (goes_left ? left : right) = trial;
    }
  }
  return best;
}

}  // namespace

SurfacePatch::SurfacePatch(const std::array<Ticks, 2>& ticks, const Values& chi2)
    : ticks_(ticks), chi2_(chi2), is_finite_(chi2.allFinite()), residuals_(Values::Zero()) {
  if (!is_finite_) return;
  const auto compute_residuals = [&](unsigned mask) {
    std::array<Values, 2> projections;
    for (const int axis : {0, 1}) {
      for (int i = 0; i < kSide; ++i) {
        projections.at(axis).col(i) = compute_lagrange_weights(ticks_.at(axis), ticks_.at(axis).at(i), mask);
      }
    }
    return Values((projections[0].transpose() * chi2_ * projections[1] - chi2_).cwiseAbs());
  };
  // Where another parameter reaches a bound, the curvature jumps. The cubic misses a jump at the central node, where
  // the quartic's error is an eighth of the quadratic's.
  residuals_ = compute_residuals(0b11011U).cwiseMax(compute_residuals(0b10101U) / 8);
}

int SurfacePatch::find_interval(int axis, double value) const {
  const Ticks& ticks = ticks_.at(axis);
  return static_cast<int>(std::upper_bound(ticks.begin() + 1, ticks.end() - 1, value) - ticks.begin()) - 1;
}

double SurfacePatch::interpolate(const PlanePoint& point) const {
  if (is_finite_) {
    return compute_lagrange_weights(ticks_[0], point[0]).dot(chi2_ * compute_lagrange_weights(ticks_[1], point[1]));
  }
  const int i = find_interval(0, point[0]);
  const int j = find_interval(1, point[1]);
  const PatchWeights x_weights = compute_lagrange_weights(ticks_[0], point[0], 0b11U << static_cast<unsigned>(i));
  const PatchWeights y_weights = compute_lagrange_weights(ticks_[1], point[1], 0b11U << static_cast<unsigned>(j));
  double sum = 0;
  for (const int row : {i, i + 1}) {
    for (const int column : {j, j + 1}) {
      if (const double weight = x_weights[row] * y_weights[column]; weight > 0) sum += weight * chi2_(row, column);
    }
  }
  return sum;
}

double SurfacePatch::estimate_error(const PlanePoint& point) const {
  // Every block of 3 x 3 nodes holds a node of the central row and of the central column, where the cubic is tested.
  return residuals_.block<3, 3>(find_interval(0, point[0]) / 2 * 2, find_interval(1, point[1]) / 2 * 2).maxCoeff();
}

PlanePoint SurfacePatch::minimize_along(int axis, PlanePoint point) const {
  const PatchWeights across = compute_lagrange_weights(ticks_.at(1 - axis), point.at(1 - axis));
  const PatchWeights line = axis == 0 ? PatchWeights(chi2_ * across) : PatchWeights(chi2_.transpose() * across);
  const Ticks& ticks = ticks_.at(axis);
  point.at(axis) = minimize_on_range([&](double value) { return compute_lagrange_weights(ticks, value).dot(line); },
                                     ticks.front(), ticks.back());
  return point;
}

std::vector<PlanePoint> SurfacePatch::make_probes() const {
  constexpr int kLines = 2 * kSide - 1;
  const auto get_line = [&](int axis, int i) {
    return (ticks_.at(axis).at(i / 2) + ticks_.at(axis).at((i + 1) / 2)) / 2;
  };
  std::vector<PlanePoint> probes;
  for (int i = 0; i < kLines; ++i) {
    for (int j = 0; j < kLines; ++j) probes.push_back({get_line(0, i), get_line(1, j)});
    if (!is_finite_) continue;
    for (const int axis : {0, 1}) probes.push_back(minimize_along(axis, {get_line(0, i), get_line(1, i)}));
  }
  if (!is_finite_) return probes;
  const auto minimize_at = [&](double x) { return minimize_along(1, {x, 0}); };
  probes.push_back(minimize_at(
      minimize_on_range([&](double x) { return interpolate(minimize_at(x)); }, ticks_[0].front(), ticks_[0].back())));
  return probes;
}

double SurfacePatch::find_max_step(double best_chi2) const {
  const Values roots = (chi2_.array() - best_chi2).max(0).sqrt();
  std::array<double, 2> steps = {-1, -1};
  for (int i = 0; i + 1 < kSide; ++i) {
    for (int j = 0; j < kSide; ++j) {
      const std::array<double, 2> differences = {roots(i + 1, j) - roots(i, j), roots(j, i + 1) - roots(j, i)};
      for (const int axis : {0, 1}) {
        const double step = std::abs(differences.at(axis));
        if (std::isfinite(step)) steps.at(axis) = std::max(steps.at(axis), step);
      }
    }
  }
  return std::ranges::min(steps) < 0 ? std::numeric_limits<double>::infinity() : std::ranges::max(steps);
}

}  // namespace cosmobelt
