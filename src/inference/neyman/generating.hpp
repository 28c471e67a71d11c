// Where toys are generated, if not at the conditional best fit.
#pragma once

#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

/// The covariance of the coordinates within the hypothesis, for noiseless data made at its truth.
Eigen::MatrixXd nuisance_covariance(const WideModel& model, const Hypothesis& hypothesis);

/// The hypothesis with its truth as near to `y` as it allows.
Hypothesis with_truth(const WideModel& model, Hypothesis hypothesis, const Eigen::VectorXd& y);

/// The principal half-axes of the nuisances' confidence region for Berger and Boos's method, as columns.
Eigen::MatrixXd find_region_axes(const WideModel& model, const Hypothesis& hypothesis);

/// The quantile of t among pilot toys, which all hypotheses share.
double pilot_critical(const ToyStudy& toys, std::size_t point, double level);

/// What Berger and Boos's method adds to a p-value: the chance that the nuisances lie outside their region. Else 0.
double nuisance_allowance(const Study& study);

/// Moves conditional best fits to where the study's `generate_at` asks.
std::vector<Hypothesis> generating_points(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                          ToyEngine& engine, int threads);

}  // namespace cosmobelt
