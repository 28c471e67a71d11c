// Toys against the asymptotic formulae (Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727).
#pragma once

#include "inference/toys/tally.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

/// P(T > t).
using Survival = std::function<double(double)>;

Survival noncentral_chi2(double noncentrality);

/// The largest gap between the toys' distribution of t and a formula's: Kolmogorov's distance.
double distance_from(const PointCounts& counts, const Survival& formula);

/// The share of toys with t <= cut.
double share_within(const PointCounts& counts, double cut);

/// The fraction of toys with t above a cut: a test's power, or the chance of a discovery.
struct RejectionRate {
  double rate;   ///< failed toys do not count as rejections
  double error;  ///< binomial, and from the toys that failed or were stopped by the emulator's domain
  std::optional<std::string> problem;  ///< set if the second part is the larger one, and above 0.001
};
RejectionRate measure_rejection_rate(const PointCounts& counts, double cut, const std::string& ensemble);

/// For figures: the shares of the `toys`, and of each formula, in even bins of t from 0.
Json describe_t(const PointCounts& counts, const std::map<std::string, Survival>& formulae);

/// The estimate's mean, sigma and skewness, and its histogram. The shares on or past either end are kept apart.
Json describe_estimates(const ToyStudy& toys, const PointCounts& counts, const Statistic& statistic);

}  // namespace cosmobelt
