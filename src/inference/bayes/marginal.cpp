#include "inference/bayes/marginal.hpp"

#include <numeric>

#include "inference/gaussian.hpp"

namespace cosmobelt {
namespace {

constexpr double kOneSigmaLevel = 0.6827;

}  // namespace

Marginal::Marginal(const Chains& chains, Param param, const Range& allowed)
    : values_(
          Eigen::ArrayXd::NullaryExpr(chains.weights.size(), [&](Eigen::Index i) { return chains.points[i][param]; })),
      weights_(chains.weights / chains.weights.sum()),
      allowed_(allowed),
      from_(values_.minCoeff()),
      to_(values_.maxCoeff()),
      mean_((weights_ * values_).sum()),
      sigma_(std::sqrt((weights_ * (values_ - mean_).square()).sum())) {
  std::vector<Eigen::Index> order(values_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Eigen::Index i) { return values_[i]; });
  for (double sum = 0; const Eigen::Index i : order) {
    sorted_values_.push_back(values_[i]);
    cumulative_weights_.push_back(sum += weights_[i]);
  }
  const double width = (to_ - from_) / kBinCount;
  if (from_ < allowed.lower + width) from_ = allowed.lower;
  if (to_ > allowed.upper - width) to_ = allowed.upper;
}

Eigen::ArrayXd Marginal::compute_histogram(int bin_count) const {
  Eigen::ArrayXd histogram = Eigen::ArrayXd::Zero(bin_count);
  for (Eigen::Index i = 0; i < values_.size(); ++i) {
    const double position = (values_[i] - from_) / (to_ - from_) * bin_count;
    histogram[position > 0 ? static_cast<int>(std::min(position, bin_count - 1.0)) : 0] += weights_[i];
  }
  return histogram;
}

std::array<double, 2> Marginal::compute_end_densities(int bin_count) const {
  const Eigen::ArrayXd histogram = compute_histogram(bin_count);
  return {from_ == allowed_.lower ? histogram[0] / histogram.maxCoeff() : 0,
          to_ == allowed_.upper ? histogram[bin_count - 1] / histogram.maxCoeff() : 0};
}

double Marginal::compute_quantile(double probability) const {
  const auto index = std::ranges::lower_bound(cumulative_weights_, probability) - cumulative_weights_.begin();
  return sorted_values_[std::min(index, std::ssize(sorted_values_) - 1)];
}

double Marginal::estimate_probability_error(double probability) const {
  const Eigen::ArrayXd terms = weights_ * ((values_ <= compute_quantile(probability)).cast<double>() - probability);
  const auto compute_batch_error = [&](Eigen::Index batch_count) {
    double sum = 0;
    for (Eigen::Index b = 0; b < batch_count; ++b) {
      const Eigen::Index first = b * terms.size() / batch_count;
      sum += std::pow(terms.segment(first, (b + 1) * terms.size() / batch_count - first).sum(), 2);
    }
    return std::sqrt(sum * static_cast<double>(batch_count) / static_cast<double>(batch_count - 1));
  };
  // Many short batches give a steady estimate, and a few long ones show slow mixing. Independent samples set the floor.
  return std::max({compute_batch_error(8 * Chains::kCount), compute_batch_error(2 * Chains::kCount),
                   std::sqrt(probability * (1 - probability) * weights_.square().sum())});
}

std::array<std::optional<double>, 2> Marginal::choose_probabilities(double level) const {
  if (is_prior_dominated_) return {};
  // With this many samples a bin, and a threshold of at most exp(-1/2), noise cannot make a flat posterior look peaked.
  constexpr Eigen::Index kSamplesPerBin = 400;
  const auto [low, high] =
      compute_end_densities(static_cast<int>(std::clamp<Eigen::Index>(values_.size() / kSamplesPerBin, 6, kBinCount)));
  const double threshold = std::exp(-chi2_quantile(std::max(level, kOneSigmaLevel), 1) / 2);
  if (low > threshold && high > threshold) return {};
  if (low > threshold) return {std::nullopt, level};
  if (high > threshold) return {1 - level, std::nullopt};
  return {(1 - level) / 2, (1 + level) / 2};
}

Interval Marginal::interval(double level) const {
  const auto make_end = [&](double probability) {
    // At least two samples, so that an end beyond the last sample does not get an error of zero.
    const double step = 2 * std::max(estimate_probability_error(probability), 1 / static_cast<double>(values_.size()));
    return End{compute_quantile(probability), Limit::crossing, 0,
               (compute_quantile(probability + step) - compute_quantile(probability - step)) / 4};
  };
  const auto [lower, upper] = choose_probabilities(level);
  if (is_prior_dominated_) return {"credible", level, {{{from_, Limit::bound}, {to_, Limit::bound}}}};
  const Piece piece{lower ? make_end(*lower) : End{allowed_.lower, allowed_.below},
                    upper ? make_end(*upper) : End{allowed_.upper, allowed_.above}};
  return {"credible", level, {piece}};
}

double Marginal::get_min_samples(double level) const {
  double samples = 0;
  for (const auto& probability : choose_probabilities(level)) {
    if (probability) samples = std::max(samples, kMinTailSamples / std::min(*probability, 1 - *probability));
  }
  return samples;
}

double Marginal::estimate_growth(double level) const {
  constexpr double kMaxRelativeError = 0.03;
  if (const double shortfall = get_min_samples(level) / static_cast<double>(values_.size()); shortfall > 1) {
    return shortfall;
  }
  const Piece piece = interval(level).pieces.front();
  const double max_error = kMaxRelativeError * std::max(piece.upper.value - piece.lower.value, sigma_);
  double growth = std::pow(std::max(piece.lower.error, piece.upper.error) / max_error, 2);
  for (const auto& probability : choose_probabilities(level)) {
    if (!probability) continue;
    const double tail = std::min(*probability, 1 - *probability);
    growth = std::max(growth, kMinTailSamples * std::pow(estimate_probability_error(*probability) / tail, 2));
  }
  return growth;
}

bool Marginal::is_constrained() const {
  const auto [lower, upper] = choose_probabilities(kOneSigmaLevel);
  return lower || upper;
}

void Marginal::inherit_lack_of_limits(const Marginal& other) {
  if (std::isfinite(allowed_.upper - allowed_.lower) || other.is_prior_dominated_ || other.is_constrained()) return;
  const double covariance = (weights_ * (values_ - mean_) * (other.values_ - other.mean_)).sum();
  if (std::pow(covariance / (sigma_ * other.sigma_), 2) > 0.5) is_prior_dominated_ = true;
}

Json Marginal::to_json() const {
  const Eigen::ArrayXd histogram = compute_histogram(kBinCount);
  return {{"mean", mean_},
          {"sigma", is_constrained() ? Json(sigma_) : Json()},
          {"range", {from_, to_}},
          {"shares", std::vector(histogram.begin(), histogram.end())}};
}

}  // namespace cosmobelt
