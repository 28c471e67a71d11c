// Fits of a study in which a term gives chi2 alone. Its calls are the cost, so each fit starts from earlier ones.
#pragma once

#include "fit/ceres_fit.hpp"
#include "fit/quasi_newton.hpp"
#include "model/batch.hpp"

namespace cosmobelt {

/// For one thread. Its variables are the study's coordinates, but with the tied parameter in place of its pivot.
class OutsideFitter {
 public:
  explicit OutsideFitter(const WideModel& model);

  /// `data` are the observed ones, or the prediction at `hint`.
  Minimum fit(const Eigen::VectorXd& data, const Bounds& bounds, const Eigen::VectorXd& hint);

  /// At the best fit, with a root of the measured curvature as its Jacobian.
  Linearisation linearise_at(const Eigen::VectorXd& y);

 private:
  /// A finished fit of the observed data.
  struct Record {
    std::vector<Eigen::Index> pinned;
    Eigen::VectorXd key;          ///< the pinned values
    std::vector<Descent> basins;  ///< those that may be the deepest nearby; the deepest here is first
    bool is_searched;
  };

  [[nodiscard]] Eigen::VectorXd variables(const Eigen::VectorXd& y) const;
  [[nodiscard]] std::optional<Eigen::VectorXd> coordinates(Eigen::VectorXd x) const;
  [[nodiscard]] ScalarProblem problem(const Eigen::VectorXd& data, const Bounds& bounds);

  /// Null if the bounds hold no point with a finite chi2.
  const Record* fit_observed(const Bounds& bounds, const Eigen::VectorXd& hint);

  /// The first fit, from nothing but a point.
  Descent begin(const Eigen::VectorXd& y);

  /// The lowest of the starts that earlier fits suggest, and then one in each of their other basins.
  [[nodiscard]] std::vector<Descent> starts(const ScalarProblem& problem, const Record& wanted,
                                            const Eigen::VectorXd& hint) const;

  /// Descends, and measures the curvature again if that does not converge.
  void settle(const ScalarProblem& problem, Descent& descent);
  void remeasure(Descent& descent);
  [[nodiscard]] bool is_near_a_search(const Record& record) const;

  /// Adds the basins that are found from the ends of the curved coordinates.
  void search(const ScalarProblem& problem, const Bounds& bounds, std::vector<Descent>& basins);

  const WideModel& model_;
  DerivedObjective derived_;
  Objective tied_{{}, -1};
  double tied_origin_ = 0;  ///< the tied parameter is origin + unit x
  double tied_unit_ = 1;
  double pivot_sign_ = 1;
  double lowest_ = kInfinity;
  std::uint64_t evaluations_ = 0;
  std::vector<Record> observed_;
};

}  // namespace cosmobelt
