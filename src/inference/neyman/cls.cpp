#include "inference/neyman/cls.hpp"

#include "inference/gaussian.hpp"
#include "inference/importance.hpp"
#include "inference/neyman/generating.hpp"

namespace cosmobelt {
namespace {

/// With fewer exceeding toys than this, importance sampling is more precise than counting.
constexpr double kMinPlainTailCount = 200;

struct Tail {
  Replicas p_value;
  TailLimits limits;
  double count;  ///< of the effective toys in it
};

Tail count_tail(const OneSidedEnsemble& ensemble) {
  const Replicas p_value = Distribution(ensemble.counts, {}).p_value();
  const auto exceeding = static_cast<double>(ensemble.counts.sum(&PointCounts::Block::exceeding));
  if (ensemble.statistic.observed <= kernel::kTieTolerance) return {p_value, {1, 1}, exceeding};
  const double position = get_cut_position(ensemble.statistic.observed);
  const auto [lowest, highest] = find_tail_limits(ensemble.counts, position, true);
  const double offset = p_value[0] - share_above(total_histogram(ensemble.counts), position);
  return {p_value, {lowest + offset, highest + offset}, exceeding};
}

/// Replaces a tail that has too few toys.
void resample_tail(const OneSidedEnsemble& ensemble, std::uint64_t toy_count, Tail& tail) {
  constexpr std::size_t kShiftCount = 7;
  if (tail.count >= kMinPlainTailCount || !ensemble.toys.model().likelihood().is_additive()) return;
  const TailEstimate estimate =
      sample_tail(ensemble.toys, ensemble.statistic, find_shifts(ensemble.toys, ensemble.statistic, kShiftCount),
                  std::min<std::uint64_t>(toy_count, 1'000'000));
  if (estimate.effective_toys <= std::max(tail.count, 30.0)) return;
  tail = {estimate.replicas,
          {std::max(estimate.p_value - estimate.in_doubt, 0.0), estimate.p_value + estimate.in_doubt},
          estimate.effective_toys};
}

}  // namespace

ClsPoint::ClsPoint(const Json& at, const OneSidedEnsemble& signal, const OneSidedEnsemble& background)
    : toy_count_(static_cast<std::uint64_t>(total_histogram(signal.counts).sum())) {
  const Study& study = signal.toys.model().study();
  const double allowance = nuisance_allowance(study);
  Tail numerator = count_tail(signal);
  Tail denominator = count_tail(background);
  resample_tail(background, toy_count_, denominator);
  // The Poisson upper limit, at 3 sigma, tells whether every level rejects this value whatever the tail's true size.
  const double upper_limit = std::pow(std::sqrt(numerator.count + 1) + 1.5, 2) / static_cast<double>(toy_count_);
  if (upper_limit / denominator.p_value[0] > (1 - study.levels.back()) / 2) {
    resample_tail(signal, toy_count_, numerator);
  }
  const auto divide = [&](double a, double b) { return std::min((a + allowance) / (b + allowance + 1e-300), 1.0); };
  observed_ = {numerator.p_value.binaryExpr(denominator.p_value, divide),
               {divide(numerator.limits.lowest, denominator.limits.highest),
                divide(numerator.limits.highest, denominator.limits.lowest)},
               numerator.count,
               divide(0, denominator.p_value[0])};
  add_expected_ratios(signal.counts, background.counts, allowance);

  invalid_toys_problem_ =
      make_invalid_toys_problem(fmt::format("with the signal {}; on the bound {}", describe_invalid_toys(signal.counts),
                                            describe_invalid_toys(background.counts)),
                                "the toys of `cls` at " + describe_point(at), "its limit");
  row_ = {{"cls", observed_.replicas[0]},
          {"cls_error", numerator.count == 0 ? observed_.replicas[0] : spread(observed_.replicas)},
          {"background_failed", background.counts.sum(&PointCounts::Block::failed)},
          {"background_at_edge", background.counts.sum(&PointCounts::Block::at_edge)}};
}

/// Among the ties at t = 0 there is no quantile. There the ratio is that of the toys above them, which keeps the curve
/// continuous and is near 1 where the two hypotheses cannot be told apart.
void ClsPoint::add_expected_ratios(const PointCounts& signal, const PointCounts& background, double allowance) {
  const Eigen::MatrixXd with_signal = resampled_histograms(signal);
  const Eigen::MatrixXd without = resampled_histograms(background);
  const auto total = static_cast<double>(toy_count_);
  const auto find_position = [&](Eigen::Index replica, double fraction) {
    return std::max(position_with_above(without.col(replica), std::max(fraction, 1e-9) * without.col(replica).sum()),
                    1.0);
  };
  const auto divide = [&](double signal_tail, double background_tail) {
    return std::min((signal_tail + 1 / total + allowance) / (background_tail + 1 / total + allowance), 1.0);
  };
  for (const int sigmas : kBandSigmas) {
    const double fraction = normal_tail(-sigmas);
    const Replicas ratios = Replicas::NullaryExpr(kReplicas, [&](Eigen::Index r) {
      const double position = find_position(r, fraction);
      return divide(share_above(with_signal.col(r), position), share_above(without.col(r), position));
    });
    const double position = find_position(0, fraction);
    const double tail = share_above(without.col(0), position);
    const TailLimits limits = find_tail_limits(background, position, true);
    const double lowest = find_tail_limits(signal, find_position(0, 2 * tail - limits.highest), true).lowest;
    const double highest = find_tail_limits(signal, find_position(0, 2 * tail - limits.lowest), true).highest;
    const double count = position == 1 ? total : total * share_above(with_signal.col(0), position);
    expected_.push_back(
        {ratios, {divide(lowest, tail), divide(highest, tail)}, count, allowance / (tail + allowance + 1e-300)});
  }
}

/// What is interpolated is CLs in sigma, which for a Gaussian is nearly a straight line.
CurveSample ClsPoint::make_sample(double value, double level, std::optional<std::size_t> band_index) const {
  const Ratio& ratio = band_index ? expected_[*band_index] : observed_;
  const auto to_excess = [&](double cls) { return normal_score(cls / 2) - normal_score((1 - level) / 2); };
  const double excess = to_excess(ratio.replicas[0]);
  const bool is_saturated = ratio.signal_tail_count < 10;
  return {.value = value,
          .replicas = ratio.replicas.unaryExpr(to_excess),
          .toy_count = toy_count_,
          .is_saturated = is_saturated,
          .required_toy_count = excess <= 0 && is_saturated && ratio.floor <= 1 - level ? 16 * toy_count_ : 0,
          .max_decrease = excess - to_excess(ratio.limits.highest),
          .max_increase = to_excess(ratio.limits.lowest) - excess,
          .invalid_toys_problem = invalid_toys_problem_};
}

ToyCriterion make_cls_criterion(const std::map<double, ClsPoint>& points, double level,
                                std::optional<std::size_t> band_index) {
  ToyCurve curve;
  for (const auto& [value, point] : points) curve.push_back(point.make_sample(value, level, band_index));
  return {band_index ? "expected cls" : "cls", level, {std::move(curve)}};
}

}  // namespace cosmobelt
