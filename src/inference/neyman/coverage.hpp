// How often each method's interval holds the true value. Every trial is analysed as observed data would be: its own
// conditional fit gives its Asimov distances, and its own toys are generated where the study's `generate_at` asks.
#pragma once

#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

struct Coverage {
  Json rows;  ///< of method, level, coverage, error and trials
  std::optional<std::string> problem;
};

/// For mocks about `mean`, at the truth of hypothesis `point`.
Coverage measure_coverage(const GlobalFitter& fitter, const ToyStudy& toys, std::size_t point,
                          const Eigen::VectorXd& mean);

/// The study's `coverage`, or else as many as a few seconds allow, and more for a level that few of those would miss.
int coverage_trials(const WideModel& model);

}  // namespace cosmobelt
