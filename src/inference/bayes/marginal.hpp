// One parameter's posterior.
#pragma once

#include "inference/bayes/chains.hpp"
#include "inference/intervals.hpp"

namespace cosmobelt {

class Marginal {
 public:
  /// `allowed` holds the ends of the prior, where the parameter has any.
  Marginal(const Chains& chains, Param param, const Range& allowed);

  /// Equal tails; or, as in GetDist, no limit on a side where the density at the end of the prior is above a Gaussian's
  /// at that level's limit. Errors are from the scatter between batches of samples.
  [[nodiscard]] Interval interval(double level) const;

  /// How many times more samples the interval needs; at most 1 if it is resolved. Each of its tails must hold
  /// kMinTailSamples effective samples, and the error of each end must be small beside the interval.
  [[nodiscard]] double estimate_growth(double level) const;
  static constexpr double kMinTailSamples = 50;

  /// The fewest samples that could resolve the interval.
  [[nodiscard]] double get_min_samples(double level) const;

  /// False if there is no limit on either side at one sigma.
  [[nodiscard]] bool is_constrained() const;

  /// For a derived parameter: if an unconstrained `other` one explains most of its variance, it gets no limits either,
  /// and the range of its samples stands for the missing ends of its prior.
  void inherit_lack_of_limits(const Marginal& other);

  /// The mean, sigma and a histogram. Sigma is null if the parameter is not constrained.
  [[nodiscard]] Json to_json() const;

  /// The density at the lower and the upper end of the prior, over the peak's.
  [[nodiscard]] std::array<double, 2> end_densities() const { return compute_end_densities(kBinCount); }

 private:
  static constexpr int kBinCount = 50;

  /// The cumulative probabilities at the lower and the upper end of the interval; empty for an end of the prior.
  [[nodiscard]] std::array<std::optional<double>, 2> choose_probabilities(double level) const;

  [[nodiscard]] double compute_quantile(double probability) const;

  /// The Monte Carlo error of the cumulative probability at that quantile.
  [[nodiscard]] double estimate_probability_error(double probability) const;

  [[nodiscard]] Eigen::ArrayXd compute_histogram(int bin_count) const;
  [[nodiscard]] std::array<double, 2> compute_end_densities(int bin_count) const;

  Eigen::ArrayXd values_;
  Eigen::ArrayXd weights_;
  std::vector<double> sorted_values_;
  std::vector<double> cumulative_weights_;
  Range allowed_;
  double from_;
  double to_;
  double mean_;
  double sigma_;
  bool is_prior_dominated_ = false;
};

}  // namespace cosmobelt
