// A profile likelihood in one parameter.
#pragma once

#include <map>

#include "fit/global_fit.hpp"
#include "fit/toy_job.hpp"

namespace cosmobelt {

/// Fits are made on demand and remembered, so intervals rest on real fits and not on an interpolated curve.
class Profile {
 public:
  /// Of the observed data, in the study's one parameter of interest.
  explicit Profile(const GlobalFitter& fitter);

  /// A scan that is chosen reaches t = `reach`.
  Profile(const GlobalFitter& fitter, Interest interest, Eigen::VectorXd data, double reach);

  [[nodiscard]] Param param() const { return interest_.param; }
  [[nodiscard]] const Minimum& best() const { return best_; }
  [[nodiscard]] double estimate() const;
  [[nodiscard]] const std::vector<double>& scan() const { return scan_; }

  /// The scan with its gaps subdivided and every local minimum added, so that no accepted piece is stepped over.
  [[nodiscard]] std::vector<double> nodes() const;

  /// All that the model and the emulator allow.
  [[nodiscard]] const Range& allowed() const { return allowed_; }
  [[nodiscard]] Range scanned() const;

  /// With an infinite chi2 where the emulator cannot reach the value; at() throws an InputError there.
  const Minimum& try_at(double value);
  const Minimum& at(double value);
  double t(double value) { return std::max(at(value).chi2 - best_.chi2, 0.0); }

  /// With the conditional best fit as the truth.
  const std::array<double, 2>& distances_to_bounds(double value);

  /// Toys at the conditional best fit.
  Hypothesis hypothesis(double value);

 private:
  std::vector<double> choose_scan(double reach);

  /// Minimises freely from every fit so far that is lower than its neighbours, since a narrow minimum may lie between.
  void find_local_minima();
  [[nodiscard]] double get_value(const Minimum& fit) const;

  const GlobalFitter& fitter_;
  const Space& space_;
  Interest interest_;
  Eigen::VectorXd data_;
  Range allowed_;
  Minimum best_;
  std::map<double, Minimum> fits_;
  std::map<double, std::array<double, 2>> distances_;
  std::vector<double> scan_;
  std::vector<double> local_minima_;  ///< values of the parameter
};

/// How many Asimov sigma a parameter's true value lies from its lower and its upper bound: the root of t(bound) for
/// noiseless data. Infinite where there is no bound.
std::array<double, 2> distances_to_bounds(const GlobalFitter& fitter, const Eigen::VectorXd& truth, Param param);

/// The t out to which a scan must reach, for the study's widest level.
double scan_reach(const Study& study, int dimensions);

/// The study's parameter of interest; an InputError unless it names exactly one.
const Interest& interest_of(const Study& study);

}  // namespace cosmobelt
