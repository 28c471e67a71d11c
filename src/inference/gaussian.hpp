// Closed forms for a Gaussian estimate of a bounded parameter (Feldman and Cousins, arXiv:physics/9711021).
#pragma once

#include <functional>

namespace cosmobelt {

/// P(T > t) when the true value lies `below` and `above` sigma from its bounds; either may be infinite.
double gaussian_p_value(double t, double below, double above);

/// The t at which that probability is 1 - level. Without bounds it is the chi2 quantile.
double gaussian_critical(double level, double below, double above);

double chi2_quantile(double level, int dimensions);
double chi2_p_value(double t, int dimensions);

/// P(Z > z) for a unit normal, and its inverse.
double normal_tail(double z);
double normal_score(double tail);

/// The binomial error of a share of so many trials, but at least that of one trial.
double share_error(double share, double trials);

/// The zero of f between two points where its signs differ.
double find_root(const std::function<double(double)>& f, double from, double to, double tolerance);

}  // namespace cosmobelt
