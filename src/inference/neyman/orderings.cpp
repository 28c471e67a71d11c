#include "inference/neyman/orderings.hpp"

#include <Eigen/Cholesky>
#include <ranges>

#include "inference/gaussian.hpp"

namespace cosmobelt {
namespace {

constexpr int kBinsPerGroup = 7;
constexpr int kGroupCount = (kBins - 2) / kBinsPerGroup;
static_assert(kGroupCount * kBinsPerGroup == kBins - 2);

double get_group_centre(int group) { return 1 + kBinsPerGroup * (group + 0.5); }

/// Row g gives the value at group g of a parabola fitted with Gaussian weights. Unlike a moving average, that has no
/// bias from the density's slope at a bound or from its curvature.
Eigen::MatrixXd make_smoothing_matrix(double bandwidth) {
  Eigen::MatrixXd smoother(kGroupCount, kGroupCount);
  for (int group = 0; group < kGroupCount; ++group) {
    const Eigen::ArrayXd x = (Eigen::ArrayXd::LinSpaced(kGroupCount, 0, kGroupCount - 1) - group) / bandwidth;
    Eigen::MatrixX3d powers(kGroupCount, 3);
    powers << Eigen::VectorXd::Ones(kGroupCount), x.matrix(), x.square().matrix();
    const Eigen::MatrixX3d weighted = (-x.square() / 2).max(-50).exp().matrix().asDiagonal() * powers;
    const Eigen::Matrix3d normal = weighted.transpose() * powers;
    smoother.row(group) = weighted * normal.ldlt().solve(Eigen::Vector3d::UnitX());
  }
  return smoother;
}

/// A function of the groups, at a fractional bin position.
double interpolate_groups(const Eigen::ArrayXd& values, double position) {
  const double x = (position - get_group_centre(0)) / kBinsPerGroup;
  const int group = std::clamp(static_cast<int>(x), 0, kGroupCount - 2);
  return std::lerp(values[group], values[group + 1], x - group);
}

}  // namespace

Statistic make_estimate_statistic(const ToyStudy& toys, const Profile& profile, std::size_t hypothesis, double lower,
                                  double upper) {
  const Range& allowed = profile.allowed();
  // A derived parameter meets its bound only to within the kernels' feasibility tolerance.
  const float margin = toys.hypothesis(hypothesis).interest < 0 ? 1e-3F : 0;
  return {hypothesis, 0, Statistic::Kind::estimate,
          lower > allowed.lower ? toys.estimate_of(lower) : toys.estimate_of(allowed.lower) + margin,
          upper < allowed.upper ? toys.estimate_of(upper) : toys.estimate_of(allowed.upper) - margin};
}

Statistic estimate_statistic(const ToyStudy& toys, const Profile& profile, std::size_t hypothesis) {
  const Range scanned = profile.scanned();
  const double span = std::max(scanned.upper - scanned.lower, 1e-9);
  return make_estimate_statistic(toys, profile, hypothesis, scanned.lower - span, scanned.upper + span);
}

EstimatePoint::EstimatePoint(const ToyStudy& toys, const Profile& profile, double value, const EstimateCounts& whole,
                             const std::optional<EstimateCounts>& near_observed)
    : toys_(&toys), bins_(whole.bins), histograms_(resampled_histograms(whole.counts)) {
  const double total = histograms_.col(0).sum();
  toy_count_ = static_cast<std::uint64_t>(total);
  failed_fraction_ = static_cast<double>(whole.counts.sum(&PointCounts::Block::failed)) / total;
  edge_fraction_ = static_cast<double>(whole.counts.sum(&PointCounts::Block::at_edge)) / total;
  const Statistic widest = make_estimate_statistic(toys, profile, bins_.hypothesis, -kInfinity, kInfinity);
  ends_on_bound_ = {bins_.from == widest.from, bins_.to == widest.to};
  invalid_toys_problem_ = make_invalid_toys_problem(
      describe_invalid_toys(whole.counts), "the estimates at " + describe_point({{name_of(profile.param()), value}}),
      "the limits of their orderings");

  const Eigen::MatrixXd fine = near_observed ? resampled_histograms(near_observed->counts) : histograms_;
  const double observed = near_observed.value_or(whole).bins.position_of(toys.estimate_of(profile.estimate()));
  const int bin = static_cast<int>(std::clamp<double>(observed, 0, kBins - 1));
  const bool is_in_end_bin = bin == 0 || bin == kBins - 1;  // then that whole bin is tied with it
  for (const int side : {0, 1}) {
    tails_.at(side) = Replicas::NullaryExpr(kReplicas, [&](Eigen::Index r) {
      const double above = share_above(fine.col(r), is_in_end_bin ? bin + 1 - side : observed);
      return (1 + total * (side == 1 ? above : 1 - above + failed_fraction_)) / (1 + total);
    });
  }
  const double smaller_tail = std::min(fine.col(0).head(bin + 1).sum(), fine.col(0).tail(kBins - bin).sum());
  is_saturated_ = smaller_tail == 0;

  const auto find_quantile = [&](double sigmas) {
    return position_with_above(histograms_.col(0), normal_tail(sigmas) * total);
  };
  sigma_in_bins_ = std::max(find_quantile(2) - find_quantile(0), find_quantile(0) - find_quantile(-2)) / 2;
  const double overflow = (ends_on_bound_[0] ? 0 : histograms_(0, 0)) +
                          (ends_on_bound_[1] ? 0 : histograms_(kBins - 1, 0) - failed_fraction_ * total);
  const bool is_on_bound = is_in_end_bin && ends_on_bound_.at(bin == 0 ? 0 : 1);
  const bool are_bins_fine = sigma_in_bins_ >= 20 && overflow <= 2e-4 * total + 1;
  const bool is_tail_binned_finely = is_on_bound || fine(bin, 0) <= smaller_tail / 4 + 5;
  needs_finer_bins_ = !near_observed && !is_saturated_ && !(are_bins_fine && is_tail_binned_finely);
  if (near_observed || are_bins_fine) smooth_density();
}

double EstimatePoint::get_value(double position) const {
  return toys_->value_of(bins_.estimate_at(static_cast<float>(position)));
}

double EstimatePoint::get_position(double value) const { return bins_.position_of(toys_->estimate_of(value)); }

void EstimatePoint::smooth_density() {
  constexpr double kBandwidthInSigma = 0.35;
  Eigen::MatrixXd grouped(kGroupCount, kReplicas);
  for (int group = 0; group < kGroupCount; ++group) {
    const int first = 1 + group * kBinsPerGroup;
    const double width = get_value(first + kBinsPerGroup) - get_value(first);
    grouped.row(group) =
        histograms_.middleRows(first, kBinsPerGroup).colwise().sum() / (width * static_cast<double>(toy_count_));
  }
  const double bandwidth = std::max(kBandwidthInSigma * sigma_in_bins_ / kBinsPerGroup, 1.0);
  densities_ = (make_smoothing_matrix(bandwidth) * grouped).cwiseMax(0);
}

std::array<double, 2> EstimatePoint::find_central_range(double level) const {
  const auto find_quantile = [&](double above) {
    return get_value(position_with_above(histograms_.col(0), above * static_cast<double>(toy_count_)));
  };
  return {find_quantile((1 + level) / 2), find_quantile((1 - level) / 2)};
}

/// Outcomes are ranked by their density over the highest that any true value gives them (Feldman and Cousins). That
/// is the height of the peak of the toys made there, which varies slowly enough to interpolate.
std::vector<Replicas> EstimateBelt::compute_likelihood_ratio_p_values() const {
  std::vector<Replicas> p_values;
  std::vector<double> smoothed_values;
  std::vector<std::vector<double>> centres;  // of each point's groups
  for (const auto& [value, point] : points_) {
    p_values.emplace_back(point.tails_[0].min(point.tails_[1]));
    if (point.densities_.size() > 0) smoothed_values.push_back(value);
    auto& own = centres.emplace_back(kGroupCount);
    for (int group = 0; group < kGroupCount; ++group) own[group] = point.get_value(get_group_centre(group));
  }
  for (int r = 0; r < kReplicas && !smoothed_values.empty(); ++r) {
    std::vector<double> peaks;
    std::array<double, 2> highest_on_bound = {0.5, 0.5};  // a bound is met by half the toys made on it
    for (const double value : smoothed_values) {
      const EstimatePoint& point = points_.at(value);
      peaks.push_back(point.densities_.col(r).maxCoeff() + 1e-300);
      for (const int side : {0, 1}) {
        if (!point.ends_on_bound_.at(side)) continue;
        const double fraction = point.histograms_(side * (kBins - 1), r) / static_cast<double>(point.toy_count_);
        highest_on_bound.at(side) = std::max(highest_on_bound.at(side), fraction);
      }
    }
    const Curve peak = interpolate(smoothed_values, std::move(peaks));
    for (const auto& [i, point] : std::views::enumerate(std::views::values(points_))) {
      if (point.is_saturated_ || point.densities_.size() == 0) continue;
      const auto counts = point.histograms_.col(r).array();
      const auto total = static_cast<double>(point.toy_count_);
      const Eigen::ArrayXd group_ranks = Eigen::ArrayXd::NullaryExpr(
          kGroupCount, [&](Eigen::Index group) { return point.densities_(group, r) / peak(centres[i][group]); });
      const auto get_rank = [&](double position) {
        if (position >= 1 && position < kBins - 1) return interpolate_groups(group_ranks, position);
        const int side = position < 1 ? 0 : 1;
        return point.ends_on_bound_.at(side) ? counts[side * (kBins - 1)] / total / highest_on_bound.at(side) : 0;
      };
      const double observed_rank = get_rank(point.get_position(observed_));
      double as_low = 0;
      for (int bin = 0; bin < kBins; ++bin) as_low += get_rank(bin + 0.5) <= observed_rank ? counts[bin] : 0;
      p_values[i][r] = (1 + as_low + point.failed_fraction_ * total) / (1 + total);
    }
  }
  return p_values;
}

ToyCriterion EstimateBelt::make_criterion(const std::string& ordering, double level) {
  ToyCriterion criterion{ordering, level, {}};
  // A p-value must be above `least`. It is interpolated in sigma, with as many tails as `sides`.
  const auto add_curve = [&](const auto& get_p_value, double least, double sides) {
    const auto to_excess = [&](double p) {
      return normal_score(std::clamp(p, 1e-12, 1 - 1e-9) / sides) - normal_score(least / sides);
    };
    ToyCurve& curve = criterion.curves.emplace_back();
    for (std::size_t i = 0; const auto& [value, point] : points_) {
      const Replicas& p = get_p_value(i++, point);
      const double excess = to_excess(p[0]);
      const double invalid = point.failed_fraction_ + point.edge_fraction_;
      const bool has_too_few_toys = excess <= 0 && p[0] * static_cast<double>(point.toy_count_) < 5;
      curve.push_back({.value = value,
                       .replicas = p.unaryExpr(to_excess),
                       .toy_count = point.toy_count_,
                       .is_saturated = point.is_saturated_,
                       .required_toy_count = (has_too_few_toys          ? 16
                                              : point.needs_finer_bins_ ? 1
                                                                        : 0) *
                                             point.toy_count_,
                       .max_decrease = excess - to_excess(p[0] + point.edge_fraction_),
                       .max_increase = to_excess(p[0] - invalid) - excess,
                       .invalid_toys_problem = point.invalid_toys_problem_});
    }
  };
  const auto add_tail = [&](int side, double least) {
    add_curve([&](std::size_t, const EstimatePoint& point) -> const Replicas& { return point.tails_.at(side); }, least,
              1);
  };
  const double alpha = 1 - level - allowance_;
  if (ordering == "likelihood_ratio") {
    if (likelihood_ratio_p_values_.empty()) likelihood_ratio_p_values_ = compute_likelihood_ratio_p_values();
    add_curve([&](std::size_t i, const EstimatePoint&) -> const Replicas& { return likelihood_ratio_p_values_[i]; },
              alpha, 2);
  } else if (ordering == "upper") {
    add_tail(0, alpha);
  } else {
    for (const int side : {0, 1}) add_tail(side, alpha / 2);
  }
  return criterion;
}

}  // namespace cosmobelt
