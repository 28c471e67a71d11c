// An emulator's errors on held-out CLASS runs.
#pragma once

#include "likelihood/likelihood.hpp"
#include "train/fit_emulator.hpp"

namespace cosmobelt {

/// Spectra, one column a point, and the points with their derived parameters.
struct Outcome {
  Spectra spectra;
  std::vector<Point> points;
};

/// |d|^2 between the likelihood's predictions for two outcomes, point by point.
std::vector<double> squared_distances(const Likelihood& likelihood, Outcome expected, Outcome found);

double two_digits(double value);

/// |d|^2 for each run: the squared error of the likelihood's whitened prediction. Tensors need `scalars` to add to.
std::vector<double> whitened_errors(const Emulator& emulator, const Likelihood& likelihood,
                                    const std::vector<TrainingRun>& runs, const Spectra* scalars = nullptr);

/// The median, the 95th percentile and the largest.
Json summarise_errors(std::vector<double> errors);

/// Summaries of the relative errors of the derived parameters, and of spectra in ranges of l.
Json relative_errors(const Emulator& emulator, const std::vector<TrainingRun>& runs);

}  // namespace cosmobelt
