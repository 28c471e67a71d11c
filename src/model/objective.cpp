#include "model/objective.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "likelihood/likelihood.hpp"

namespace cosmobelt {

Linearisation linearise(const Objective& objective, const Eigen::VectorXd& y, Differences kind) {
  const bool central = kind == Differences::central;
  const double step = central ? 1e-5 : 1e-6;
  const Eigen::Index n = y.size();
  const Eigen::Index last = central ? 2 * n : n;
  Eigen::MatrixXd batch = y.replicate(1, last + 1);
  batch.leftCols(n).diagonal() = (y.array() + step > 1).select(y.array() - (central ? 0 : step), y.array() + step);
  if (central) batch.middleCols(n, n).diagonal() = (y.array() - step).max(-1);
  const Evaluation values = objective.evaluate(batch);
  Linearisation at{y, values.prediction.col(last), values.prediction.leftCols(n), values.derived[last],
                   values.derived.head(n)};
  for (Eigen::Index p = 0; p < n; ++p) {
    const Eigen::Index other = central ? n + p : last;
    const double inverse = 1 / (batch(p, p) - batch(p, other));
    at.jacobian.col(p) = (at.jacobian.col(p) - values.prediction.col(other)) * inverse;
    at.derived_gradient[p] = (at.derived_gradient[p] - values.derived[other]) * inverse;
  }
  return at;
}

Eigen::VectorXd residuals_at(const Objective& objective, const Eigen::VectorXd& data, const Eigen::VectorXd& y) {
  const Eigen::VectorXd prediction = objective.evaluate(y).prediction;
  if (objective.likelihood == nullptr) return prediction - data;
  return objective.likelihood->compare(data, prediction).residuals;
}

Linearisation linearise_residuals(const Objective& objective, const Eigen::VectorXd& data, const Eigen::VectorXd& y,
                                  Differences kind) {
  Linearisation at = linearise(objective, y, kind);
  if (objective.likelihood == nullptr) {
    at.prediction -= data;
    return at;
  }
  Comparison comparison = objective.likelihood->compare(data, at.prediction, at.jacobian);
  at.prediction = std::move(comparison.residuals);
  at.jacobian = std::move(comparison.jacobian);
  return at;
}

Eigen::MatrixXd free_directions(const Linearisation& at, const Bounds& bounds, int pivot, bool only_pins) {
  bool tied = bounds.derived_lower == bounds.derived_upper;
  if (pivot >= 0 && !only_pins) {
    const double margin = 1e-4 * std::abs(at.derived_gradient[pivot]);
    tied = at.derived < bounds.derived_lower + margin || at.derived > bounds.derived_upper - margin;
  }
  const auto is_held = [&](Eigen::Index p) {
    return only_pins ? bounds.pins(p) : at.y[p] <= bounds.lower[p] || at.y[p] >= bounds.upper[p];
  };
  if (tied && is_held(pivot)) {  // the free coordinate with the largest effect follows the others in its place
    const Eigen::VectorXd effects = Eigen::VectorXd::NullaryExpr(
        at.y.size(), [&](Eigen::Index p) { return is_held(p) ? 0 : std::abs(at.derived_gradient[p]); });
    tied = effects.maxCoeff(&pivot) > 0;
  }
  Eigen::MatrixXd directions = Eigen::MatrixXd::Zero(at.y.size(), at.y.size());
  Eigen::Index count = 0;
  for (Eigen::Index p = 0; p < at.y.size(); ++p) {
    if (is_held(p) || (tied && p == pivot)) continue;
    directions(p, count) = 1;
    if (tied) directions(pivot, count) = -at.derived_gradient[p] / at.derived_gradient[pivot];
    ++count;
  }
  return directions.leftCols(count);
}

Eigen::MatrixXd fisher_covariance(const Linearisation& at, const Eigen::MatrixXd& directions) {
  const Eigen::MatrixXd jacobian = at.jacobian * directions;
  Eigen::MatrixXd fisher = jacobian.transpose() * jacobian;
  fisher.diagonal().array() += 1e-3;
  return directions * fisher.llt().solve(directions.transpose());
}

bool solve_pivot(const Objective& objective, double target, Eigen::VectorXd& y) {
  constexpr double kStep = 1e-4;
  const int v = objective.pivot;
  for (int iteration = 0; iteration < 12; ++iteration) {
    const double step = y[v] > 0 ? -kStep : kStep;
    Eigen::MatrixXd pair = y.replicate(1, 2);
    pair(v, 1) += step;
    const Eigen::VectorXd derived = objective.evaluate(pair).derived;
    const double change = (target - derived[0]) * step / (derived[1] - derived[0]);
    const double before = std::exchange(y[v], std::clamp(y[v] + change, -1.0, 1.0));
    if (std::abs(change) < 1e-6) return true;  // the remaining error is a ten-thousandth of this
    if (y[v] == before || !std::isfinite(change)) break;
  }
  return false;
}

Eigen::VectorXd only_point(const Space& space, const Objective& objective) {
  Eigen::VectorXd y = space.standard();
  if (const auto& tie = space.tie(); tie && !solve_pivot(objective, tie->lower, y)) space.fail_unreachable(tie->lower);
  return y;
}

}  // namespace cosmobelt
