// Samples of a study's posterior.
#pragma once

#include "fit/global_fit.hpp"

namespace cosmobelt {

struct Chains {
  static constexpr int kCount = 8;

  /// Chain after chain, equally long.
  std::vector<Point> points;
  Eigen::MatrixXd y;
  Eigen::ArrayXd chi2;

  /// Near 1. Chains run on a compiled model, and these make the result that of the wide one.
  Eigen::ArrayXd weights;

  /// Gelman and Rubin's statistic for the worst direction.
  double r_minus_1;

  /// For each mode, the fraction of the posterior that is nearer to it than to the others, in units of their widths.
  std::vector<double> mode_weights;

  /// The effective number of samples, as the weights alone give it, over the actual one.
  [[nodiscard]] double get_weight_efficiency() const {
    return weights.mean() * weights.mean() / weights.square().mean();
  }
};

/// Given chains and the most samples that can be had, the factor by which their number must grow; 1 for none.
using GrowthRule = std::function<double(const Chains&, double max_samples)>;

/// Lengthens the chains until R - 1 is below kConvergedChains or they are thinned 8 times more than usual, and then
/// as `get_growth` asks.
Chains sample_posterior(const GlobalFitter& fitter, const std::vector<Minimum>& modes, int threads,
                        const GrowthRule& get_growth);
constexpr double kConvergedChains = 0.02;

}  // namespace cosmobelt
