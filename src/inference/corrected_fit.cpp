#include "inference/corrected_fit.hpp"

namespace cosmobelt {

std::vector<CorrectedFit> correct_fits(const WideModel& model, ExactChecks& checks,
                                       const std::vector<Eigen::VectorXd>& ys, const std::vector<Bounds>& bounds) {
  const Likelihood& likelihood = model.likelihood();
  const auto& tie = model.space().tie();
  std::vector<Point> points;
  const auto run = [&](const std::vector<Eigen::VectorXd>& at) {
    const auto exact = checks.run(at, &points);
    if (!exact) throw ClassError(checks.problems().back());
    return *exact;
  };
  const Eigen::MatrixXd first = run(ys);
  std::vector<CorrectedFit> fits;
  std::vector<Eigen::VectorXd> moved;
  for (Eigen::Index i = 0; i < first.cols(); ++i) {
    const Evaluation emulated = model.evaluate(ys[i]);
    const Eigen::VectorXd shift = first.col(i) - emulated.prediction;
    const double derived_shift = tie ? points[i][tie->param] - emulated.derived[0] : 0;
    Objective shifted = model.objective();
    shifted.evaluate = [&](const Eigen::MatrixXd& y) {
      const Evaluation values = model.evaluate(y);
      return Evaluation{values.prediction.colwise() + shift, values.derived.array() + derived_shift};
    };
    moved.push_back(ceres_fit(shifted, likelihood.data(), bounds[i], ys[i]).y);
    // The first run counts too, unless CLASS puts it off the limit of a derived parameter.
    const bool counts = std::abs(derived_shift) <= 1e-9 * std::abs(emulated.derived[0]);
    fits.push_back({first.col(i), ys[i], counts ? likelihood.chi2(likelihood.data(), first.col(i)) : kInfinity});
  }
  const Eigen::MatrixXd second = run(moved);
  for (Eigen::Index i = 0; i < second.cols(); ++i) {
    const double chi2 = likelihood.chi2(likelihood.data(), second.col(i));
    if (chi2 < fits[i].chi2) std::tie(fits[i].y, fits[i].chi2) = std::pair(moved[i], chi2);
  }
  return fits;
}

}  // namespace cosmobelt
