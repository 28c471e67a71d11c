#include "inference/neyman/generating.hpp"

#include <Eigen/Eigenvalues>

#include "inference/gaussian.hpp"

namespace cosmobelt {
namespace {

/// The point of each region at which the critical value is highest: among its centre, the ends of its axes, and the
/// place on its surface towards which those ends show it to rise.
std::vector<Hypothesis> least_favourable(const GlobalFitter& fitter, std::vector<Hypothesis> centres, ToyEngine& engine,
                                         int threads) {
  const WideModel& model = fitter.model();
  const double level = model.study().levels.back();
  std::vector<Eigen::MatrixXd> axes;
  std::vector<Hypothesis> probes;
  for (const Hypothesis& centre : centres) {
    probes.push_back(centre);
    for (const auto& axis : axes.emplace_back(find_region_axes(model, centre)).colwise()) {
      for (const double side : {1, -1}) probes.push_back(with_truth(model, centre, centre.truth + side * axis));
    }
  }
  const auto toys = ToyStudy::make(fitter, probes, engine, threads);
  for (std::size_t i = 0, first = 0; i < centres.size(); first += 1 + 2 * axes[i++].cols()) {
    const Eigen::Index count = axes[i].cols();
    Eigen::VectorXd critical(1 + 2 * count);
    for (Eigen::Index k = 0; k < critical.size(); ++k) critical[k] = pilot_critical(*toys, first + k, level);
    const Eigen::VectorXd rise = critical(Eigen::seqN(1, count, 2)) - critical(Eigen::seqN(2, count, 2));
    const Hypothesis uphill = with_truth(model, centres[i], centres[i].truth + axes[i] * rise.normalized());
    Eigen::Index highest = 0;
    const bool is_higher = critical.maxCoeff(&highest) < pilot_critical(*toys->with({uphill}), 0, level);
    centres[i] = is_higher ? uphill : probes[first + highest];
  }
  return centres;
}

}  // namespace

Eigen::MatrixXd nuisance_covariance(const WideModel& model, const Hypothesis& hypothesis) {
  const Linearisation at =
      linearise_residuals(model.objective(), model.evaluate(hypothesis.truth).prediction, hypothesis.truth);
  return fisher_covariance(at, free_directions(at, hypothesis.conditional, model.space().pivot(), true));
}

Eigen::MatrixXd find_region_axes(const WideModel& model, const Hypothesis& hypothesis) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(nuisance_covariance(model, hypothesis));
  const auto count = static_cast<int>((solver.eigenvalues().array() > 1e-12).count());
  if (count == 0) return {hypothesis.truth.size(), 0};
  const double radius = std::sqrt(chi2_quantile(1 - nuisance_allowance(model.study()), count));
  return radius * solver.eigenvectors().rightCols(count) * solver.eigenvalues().tail(count).cwiseSqrt().asDiagonal();
}

Hypothesis with_truth(const WideModel& model, Hypothesis hypothesis, const Eigen::VectorXd& y) {
  const Bounds& bounds = hypothesis.conditional;
  for (int halvings = 0; halvings < 7; ++halvings) {  // back towards the old truth, until the tied parameter can be met
    const double share = std::ldexp(1.0, -halvings);
    Eigen::VectorXd moved = bounds.clamp(hypothesis.truth + share * (bounds.clamp(y) - hypothesis.truth));
    const double derived = model.evaluate(moved).derived[0];
    const double allowed = std::clamp(derived, bounds.derived_lower, bounds.derived_upper);
    if (allowed != derived && !solve_pivot(model.objective(), allowed, moved)) continue;
    hypothesis.truth = moved;
    break;
  }
  return hypothesis;
}

double pilot_critical(const ToyStudy& toys, std::size_t point, double level) {
  std::vector<kernel::ToyResult> results(std::min<std::uint64_t>(20000, 2 * toys.batch_size()));
  toys.run(point, 6 * ToyStudy::kFirstPilotToy, results, {});
  const auto quantile = results.begin() + static_cast<std::ptrdiff_t>(level * static_cast<double>(results.size()));
  std::ranges::nth_element(results, quantile, {}, &kernel::ToyResult::t);
  return quantile->t;
}

double nuisance_allowance(const Study& study) {
  return study.generate_at == Generating::berger_boos ? std::min(0.001, (1 - study.levels.back()) / 10) : 0;
}

std::vector<Hypothesis> generating_points(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                          ToyEngine& engine, int threads) {
  const WideModel& model = fitter.model();
  const Study& study = model.study();
  if (study.generate_at == Generating::berger_boos) {
    return least_favourable(fitter, std::move(hypotheses), engine, threads);
  }
  if (study.generate_at == Generating::conditional) return hypotheses;
  if (study.truths.size() > 1) study.root.at("truth").fail("toys can be generated at only one truth; give no lists");
  const Eigen::VectorXd truth = model.true_coordinates(study.truths.front());
  for (Hypothesis& hypothesis : hypotheses) hypothesis = with_truth(model, hypothesis, truth);
  return hypotheses;
}

}  // namespace cosmobelt
