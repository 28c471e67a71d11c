#include "fit/toy_job.hpp"

#include <Eigen/Cholesky>

#include "fit/search.hpp"
#include "io/draws.hpp"
#include "kernels/mock.hpp"

namespace cosmobelt {
namespace {

constexpr int kScouts = kernel::kMaxScouts;

kernel::Scout make_scout(const Linearisation& at, const Eigen::MatrixXd& directions,
                         const Eigen::MatrixXd& covariance) {
  const Eigen::MatrixXd jacobian = at.jacobian * directions;
  Eigen::MatrixXd fisher = jacobian.transpose() * covariance * jacobian;
  fisher.diagonal().array() += 1e-3;  // for flat directions
  const Eigen::LLT<Eigen::MatrixXd> factor(fisher);
  const Eigen::MatrixXd basis = factor.matrixL().solve(jacobian.transpose());
  const Eigen::MatrixXd response = factor.matrixL().solve(directions.transpose());
  kernel::Scout scout{};
  store_floats(at.y, scout.y);
  store_floats(at.prediction, scout.prediction);
  for (Eigen::Index k = 0; k < basis.cols(); ++k) store_floats(basis.col(k), scout.basis[k]);
  for (Eigen::Index p = 0; p < response.cols(); ++p) store_floats(response.col(p), scout.response[p]);
  return scout;
}

class ScoutPlanner {
 public:
  ScoutPlanner(const CompiledModel& compiled, const Space& space, const Expectation& expected)
      : compiled_(compiled), space_(space), objective_(compiled.objective()), expected_(expected) {}

  void plan(const Bounds& bounds, int valley, kernel::Problem& problem) const {
    problem.region = compiled_.region(space_, bounds);
    if (problem.region.curved >= 0 && valley >= 0 && !bounds.pins(valley)) problem.region.curved = valley;
    problem.n_scouts = 0;
    const Linearisation nearest = linearise(
        objective_,
        compiled_.descend(problem.region, expected_.mean, expected_.truth).value_or(bounds.clamp(expected_.truth)));
    const double reach = kReach + (nearest.prediction - expected_.mean).squaredNorm();
    if (const int p = problem.region.curved; p >= 0) {
      // A first pass finds the stretch of the valley that toys can reach.
      const double spacing = (bounds.upper[p] - bounds.lower[p]) / (kScouts - 1);
      double from = nearest.y[p];
      double to = from;
      for (const Linearisation& floor : trace(bounds, p, bounds.lower[p], bounds.upper[p])) {
        if ((floor.prediction - expected_.mean).squaredNorm() > reach) continue;
        from = std::min(from, floor.y[p]);
        to = std::max(to, floor.y[p]);
      }
      Bounds pinned = bounds;
      const std::vector<Linearisation> floors =
          trace(bounds, p, std::max(from - spacing, bounds.lower[p]), std::min(to + spacing, bounds.upper[p]));
      // If p is undefined at the truth, as n_t is at r = 0, it matters only once an amplitude leaves its bound. So the
      // scouts must let it.
      const bool is_undefined = std::ranges::all_of(floors, [&](const Linearisation& floor) {
        return (floor.prediction - nearest.prediction).squaredNorm() < 1e-3;
      });
      for (const Linearisation& floor : floors) {
        pinned.lower[p] = pinned.upper[p] = floor.y[p];
        problem.scouts[problem.n_scouts++] =
            make_scout(floor, free_directions(floor, pinned, objective_.pivot, is_undefined), expected_.covariance);
      }
    }
    if (problem.n_scouts == 0) {
      problem.scouts[problem.n_scouts++] =
          make_scout(nearest, free_directions(nearest, bounds, objective_.pivot, true), expected_.covariance);
    }
  }

 private:
  /// A best fit lies this far from the Asimov data, in chi2, in fewer than one toy in 1e8. Descent still finds those.
  static constexpr double kReach = 50;

  /// Fits to the Asimov data with coordinate p pinned at evenly spaced values.
  [[nodiscard]] std::vector<Linearisation> trace(Bounds bounds, int p, double from, double to) const {
    std::vector<Linearisation> floor;
    for (int i = 0; i < kScouts; ++i) {
      bounds.lower[p] = bounds.upper[p] = std::lerp(from, to, i / (kScouts - 1.0));
      if (const auto y = compiled_.descend(compiled_.region(space_, bounds), expected_.mean, expected_.truth)) {
        floor.push_back(linearise(objective_, *y));
      }
    }
    return floor;
  }

  const CompiledModel& compiled_;
  const Space& space_;
  Objective objective_;
  const Expectation& expected_;
};

}  // namespace

Eigen::VectorXd compiled_truth(const CompiledModel& compiled, const Hypothesis& hypothesis) {
  Eigen::VectorXd truth = hypothesis.truth;
  if (compiled.view.pivot >= 0 && hypothesis.holds) {
    const double derived = compiled.objective().evaluate(truth).derived[0];
    const Bounds& pinned = hypothesis.conditional;
    solve_pivot(compiled.objective(), std::clamp(derived, pinned.derived_lower, pinned.derived_upper), truth);
  }
  return truth;
}

Eigen::VectorXd consistent_mean(const CompiledModel& compiled, const Eigen::VectorXd& truth, Eigen::VectorXd mean) {
  const Linearisation at = linearise(compiled.objective(), truth);
  const Eigen::MatrixXd noisy = at.jacobian.topRows(mean.size() - 1);
  Eigen::MatrixXd fisher = noisy.transpose() * noisy;
  fisher.diagonal().array() += 0.1;  // a flat direction has no minimum to move
  mean.head(noisy.rows()) -= noisy * fisher.llt().solve(at.jacobian.transpose() * (mean - at.prediction));
  return mean;
}

kernel::ToyJob make_toy_job(const CompiledModel& compiled, const Space& space, const Hypothesis& hypothesis,
                            const Expectation& expected, int valley) {
  const ScoutPlanner planner(compiled, space, expected);
  kernel::ToyJob job{};
  job.noise = 1;
  job.interest = hypothesis.interest;
  store_floats(expected.truth, job.truth);
  store_floats(expected.mean, job.asimov);
  planner.plan(hypothesis.conditional, valley, job.conditional);
  planner.plan(hypothesis.free, valley, job.free);
  return job;
}

Eigen::VectorXd replay_mock(const CompiledModel& compiled, const kernel::ToyJob& job, std::uint64_t index) {
  double data[kernel::kMaxRows];
  kernel::draw_mock(compiled.view, job, index, data);
  return Eigen::Map<Eigen::VectorXd>(data, compiled.view.n_rows);
}

Eigen::VectorXd replay_noise(const Eigen::MatrixXd& q, const kernel::ToyJob& job, std::uint64_t index) {
  const Eigen::VectorXd w = normal_draws({job.seed, index, kernel::kComplementStream}, q.rows());
  return w + q * (normal_draws({job.seed, index, kernel::kMockStream}, q.cols()) - q.transpose() * w);
}

Refit refit_with_ceres(const Objective& objective, const Space& space, const Hypothesis& hypothesis,
                       const Eigen::VectorXd& data) {
  constexpr int kStarts = 9;
  const auto fit = [&](const Bounds& bounds, const Eigen::VectorXd& y) {
    return fit_from_spread_starts(space, bounds, y, kStarts,
                                  [&](const auto& start) { return ceres_fit(objective, data, bounds, start); });
  };
  const Minimum conditional = fit(hypothesis.conditional, hypothesis.truth);
  return {conditional, fit(hypothesis.free, conditional.y)};
}

}  // namespace cosmobelt
