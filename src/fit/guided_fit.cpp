#include "fit/guided_fit.hpp"

#include "fit/search.hpp"
#include "kernels/levenberg_marquardt.hpp"

namespace cosmobelt {
namespace {

using kernel::kMaxParams;
using Expansion = kernel::Expansion<double, kMaxParams>;

void expand(const WideModel& model, const Eigen::VectorXd& data, Expansion& at) {
  const int n = model.space().size();
  const Linearisation residuals =
      linearise_residuals(model.objective(), data, Eigen::Map<Eigen::VectorXd>(at.y, n), Differences::forward);
  at.chi2 = residuals.prediction.squaredNorm();
  for (int p = 0; p < n; ++p) {
    at.descent[p] = -residuals.jacobian.col(p).dot(residuals.prediction);
    for (int c = 0; c <= p; ++c) {
      at.fisher[kernel::packed(p, c)] = residuals.jacobian.col(p).dot(residuals.jacobian.col(c));
    }
  }
}

/// Gaussian data for which the guide has the true gradient at y, in every direction that it knows.
Eigen::VectorXd equivalent_data(const WideModel& model, const CompiledModel& guide, const Eigen::VectorXd& data,
                                const Eigen::VectorXd& y) {
  const Eigen::VectorXd pull = model.likelihood().compare(data, model.evaluate(y).prediction, {}, true).pull;
  return guide.objective().evaluate(y).prediction + guide.directions.transpose() * pull;
}

}  // namespace

Minimum descend_wide(const WideModel& model, const Eigen::VectorXd& data, const Bounds& bounds,
                     const Eigen::VectorXd& start) {
  constexpr int kMaxIterations = 40;
  if (model.space().tie()) return ceres_fit(model.objective(), data, bounds, start);
  static const CompiledModel untied{.view = {.pivot = -1}};
  const kernel::Region region = untied.region(model.space(), bounds);
  kernel::LevenbergMarquardt<double, kMaxParams> fit{.running = true, .result = {.chi2 = kInfinity}};
  for (int p = 0; p < start.size(); ++p) fit.at.y[p] = kernel::clamped(start[p], region.lower[p], region.upper[p]);
  expand(model, data, fit.at);
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    Expansion trial{};
    fit.propose(untied.view, region, trial);
    if (!fit.running) break;
    expand(model, data, trial);
    fit.accept(untied.view, region, trial);
  }
  const Eigen::VectorXd y = bounds.clamp(Eigen::Map<Eigen::VectorXd>(fit.result.y, start.size()));
  return fit.result.converged ? Minimum{y, fit.result.chi2, true} : ceres_fit(model.objective(), data, bounds, y);
}

Minimum guided_fit(const WideModel& model, const CompiledModel& guide, const Eigen::VectorXd& data,
                   const Bounds& bounds, const Eigen::VectorXd& start) {
  constexpr int kMaxRounds = 4;
  constexpr double kContender = 0.7;        // in the guide's chi2; above its error
  constexpr double kSameBasin = 0.01;       // in the squared distance between predictions
  constexpr double kNoGain = 0.004;         // in chi2
  constexpr double kWorthDescending = 0.2;  // in the true chi2, at the guide's minimum
  const Space& space = model.space();
  const Eigen::VectorXd first = bounds.clamp(start);
  const Eigen::MatrixXd starts = spread_starts(space, bounds, first, kernel::kSearchChains);
  Minimum best =
      descend_wide(model, data, bounds,
                   search(guide, space, bounds, equivalent_data(model, guide, data, first), starts, 0).front().y);
  if (best.chi2 == kInfinity) return descend_wide(model, data, bounds, start);
  for (int round = 0; round < kMaxRounds; ++round) {
    const double before = best.chi2;
    const Eigen::VectorXd equivalent = equivalent_data(model, guide, data, best.y);
    std::vector<Eigen::VectorXd> tried;
    const Eigen::VectorXd here = guide.objective().evaluate(best.y).prediction;
    const double level = (equivalent - here).squaredNorm();
    const std::vector<Minimum> ends = search(guide, space, bounds, equivalent, guide.landmarks, 0);
    for (const Minimum& end : ends) {
      if (end.chi2 > level + kContender) break;
      const Eigen::VectorXd there = guide.objective().evaluate(end.y).prediction;
      const auto is_near = [&](const Eigen::VectorXd& known) { return (known - there).squaredNorm() < kSameBasin; };
      const bool gains = end.chi2 < level - kNoGain;
      if ((is_near(here) && !gains) || std::ranges::any_of(tried, is_near)) continue;
      tried.push_back(there);
      if (gains || residuals_at(model.objective(), data, end.y).squaredNorm() < best.chi2 + kWorthDescending) {
        best.keep_better(descend_wide(model, data, bounds, end.y));
      }
    }
    if (best.chi2 > before - 10 * kNoGain) break;
  }
  // With three curved coordinates, about one fit in a hundred has a dip on a face that is too shallow for the guide.
  const std::vector<int> curved = curved_coordinates(space, bounds);
  for (const int p : curved.size() >= 3 ? curved : std::vector<int>()) {
    Eigen::VectorXd on_face = best.y;
    on_face[p] = on_face[p] < 0 ? bounds.lower[p] : bounds.upper[p];
    if (std::abs(on_face[p] - best.y[p]) > 0.1) best.keep_better(descend_wide(model, data, bounds, on_face));
  }
  return best;
}

}  // namespace cosmobelt
