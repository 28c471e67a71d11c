// Bounded minimisation of a chi2 that has no residuals and no derivatives, in as few calls as may be.
//
// The Hessian is measured seldom, and kept up to date by BFGS. Differences are taken along the directions that it makes
// independent, a fraction of a sigma long, so a gradient costs one call a variable however degenerate they are.
#pragma once

#include <Eigen/Core>
#include <functional>

namespace cosmobelt {

struct ScalarProblem {
  std::function<Eigen::VectorXd(const Eigen::MatrixXd&)> chi2;  ///< one column a point; infinite where it has no value
  Eigen::VectorXd lower;                                        ///< variables should span a few units. Equal limits pin
  Eigen::VectorXd upper;
  std::function<double(double)> tolerance;  ///< of the predicted drop, at a value of chi2
  double noise_factor = 1;                  ///< how much rougher this chi2 is than the one whose noise was measured

  [[nodiscard]] Eigen::VectorXd clamp(const Eigen::VectorXd& x) const { return x.cwiseMax(lower).cwiseMin(upper); }
};

struct Descent {
  Eigen::VectorXd x;
  double chi2;
  Eigen::MatrixXd curvature;  ///< half the Hessian, made positive definite
  double noise = 0;           ///< the rms jitter of chi2, from rounding or from tables
  bool converged = false;
};

/// A start whose curvature is diagonal.
Descent first_guess(const ScalarProblem& problem, const Eigen::VectorXd& x, double chi2);

/// Measures the noise, and the curvature in the n variables that are free, in n (n + 3) / 2 + 12 calls.
void measure_curvature(const ScalarProblem& problem, Descent& descent);

/// A few steps with the curvature as it is, while they promise more than the tolerance and the noise.
void correct(const ScalarProblem& problem, Descent& descent);

/// Goes down until it converges, finds no lower point or has taken this many steps.
void descend(const ScalarProblem& problem, Descent& descent, int steps);

}  // namespace cosmobelt
