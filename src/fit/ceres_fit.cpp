#include "fit/ceres_fit.hpp"

#include <ceres/cost_function.h>
#include <ceres/problem.h>
#include <ceres/solver.h>
#include <glog/logging.h>

#include <algorithm>

#include "kernels/views.hpp"
#include "likelihood/likelihood.hpp"

namespace cosmobelt {
namespace {

/// The coordinates that Ceres moves. With a target, the pivot follows them so that the tied parameter stays on it.
struct Face {
  std::vector<int> moving;
  std::optional<double> target;
};

class FaceCost : public ceres::CostFunction {
 public:
  FaceCost(const Objective& objective, const Eigen::VectorXd& data, const Face& face, Eigen::VectorXd y)
      : objective_(objective), data_(data), face_(face), y_(std::move(y)) {
    set_num_residuals(static_cast<int>(data.size()));
    mutable_parameter_block_sizes()->push_back(static_cast<int>(face.moving.size()));
  }

  [[nodiscard]] std::optional<Eigen::VectorXd> point(const double* values) const {
    Eigen::VectorXd y = y_;
    y(face_.moving) = Eigen::Map<const Eigen::VectorXd>(values, std::ssize(face_.moving));
    if (face_.target && !solve_pivot(objective_, *face_.target, y)) return std::nullopt;
    return y;
  }

  bool Evaluate(double const* const* parameters, double* residuals, double** jacobians) const override {
    const auto y = point(parameters[0]);
    if (!y) return false;
    Eigen::Map<Eigen::VectorXd> residual(residuals, data_.size());
    if (jacobians == nullptr) {
      residual = residuals_at(objective_, data_, *y);
      return true;
    }
    Linearisation at = linearise_residuals(objective_, data_, *y);
    residual = at.prediction;
    if (face_.target) {
      const Eigen::VectorXd pivot_column = at.jacobian.col(objective_.pivot) / at.derived_gradient[objective_.pivot];
      at.jacobian -= pivot_column * at.derived_gradient.transpose();
    }
    Eigen::Map<Eigen::MatrixXd>(jacobians[0], std::ssize(face_.moving), data_.size()) =
        at.jacobian(Eigen::placeholders::all, face_.moving).transpose();
    return true;
  }

 private:
  const Objective& objective_;
  const Eigen::VectorXd& data_;
  const Face& face_;
  Eigen::VectorXd y_;
};

void solve_on_face(const Objective& objective, const Eigen::VectorXd& data, const Bounds& bounds, const Face& face,
                   Eigen::VectorXd& y) {
  if (face.moving.empty()) return;
  FaceCost cost(objective, data, face, y);
  Eigen::VectorXd values = y(face.moving);
  ceres::Problem::Options ownership;
  ownership.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem problem(ownership);
  problem.AddResidualBlock(&cost, nullptr, values.data());
  for (int i = 0; i < values.size(); ++i) {
    problem.SetParameterLowerBound(values.data(), i, bounds.lower[face.moving[i]]);
    problem.SetParameterUpperBound(values.data(), i, bounds.upper[face.moving[i]]);
  }
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = 25;
  options.max_num_line_search_step_size_iterations = 0;
  options.initial_trust_region_radius = 1e6;
  options.function_tolerance = 1e-10;
  options.parameter_tolerance = 1e-9;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  y = cost.point(values.data()).value_or(y);
}

/// Ceres only projects onto bounds, and crawls along them. So it solves one face of the box at a time,
/// and a coordinate leaves its bound when that is predicted to lower chi2.
Minimum fit_within_box(const Objective& objective, const Eigen::VectorXd& data, const Bounds& bounds,
                       Eigen::VectorXd y) {
  constexpr int kMaxFaces = 8;
  constexpr double kPolished = 1e-7;
  Face face;
  if (bounds.derived_lower == bounds.derived_upper) face.target = bounds.derived_lower;
  if (face.target && !solve_pivot(objective, *face.target, y)) return {y};
  Minimum minimum;
  for (int round = 0; round <= kMaxFaces; ++round) {
    const Linearisation at = linearise_residuals(objective, data, y);
    const Eigen::VectorXd descent = -at.jacobian.transpose() * at.prediction;
    const Eigen::MatrixXd all = free_directions(at, bounds, objective.pivot, true);
    std::vector<Eigen::Index> open;
    face.moving.clear();
    for (int p = 0, column = 0; p < y.size(); ++p) {
      if (bounds.pins(p) || (face.target && p == objective.pivot)) continue;
      const double pull = all.col(column++).dot(descent);
      const bool on_bound = y[p] <= bounds.lower[p] || y[p] >= bounds.upper[p];
      if (on_bound && (y[p] <= bounds.lower[p]) == (pull <= 0)) continue;
      open.push_back(column - 1);
      if (!on_bound || round % 2 == 1) face.moving.push_back(p);  // the pull means most once the rest has settled
    }
    const double drop = descent.dot(fisher_covariance(at, all(Eigen::placeholders::all, open)) * descent);
    minimum = {y, at.prediction.squaredNorm(), drop < kernel::kDropTolerance};
    if (drop < kPolished || round == kMaxFaces) break;
    solve_on_face(objective, data, bounds, face, y);
  }
  return minimum;
}

/// The method of multipliers: the derived constraint becomes one more, stiff residual, whose target moves until the
/// constraint holds. Every coordinate is then free to meet it, the pivot up to its bounds.
Minimum fit_by_multipliers(const Objective& objective, const Eigen::VectorXd& data, Bounds bounds, Eigen::VectorXd y) {
  constexpr int kMaxRounds = 8;
  constexpr double kMaxViolation = 1e-3;  // in units of 1 / weight, a tenth of the data's smallest error or less
  const double target = std::exchange(bounds.derived_lower, -kInfinity);
  bounds.derived_upper = kInfinity;
  const Linearisation at = linearise_residuals(objective, data, y);
  const double weight = 10 * std::max(at.jacobian.norm(), 1.0) / at.derived_gradient.norm();
  double shifted_target = target;
  const auto evaluate = [&](const Eigen::MatrixXd& batch) {
    Evaluation values = objective.evaluate(batch);
    Eigen::MatrixXd residuals(data.size() + 1, batch.cols());
    for (Eigen::Index i = 0; i < batch.cols(); ++i) {
      const Eigen::VectorXd prediction = values.prediction.col(i);
      residuals.col(i) << (objective.likelihood == nullptr ? Eigen::VectorXd(prediction - data)
                                                           : objective.likelihood->compare(data, prediction).residuals),
          weight * (values.derived[i] - shifted_target);
    }
    values.prediction = std::move(residuals);
    return values;
  };
  for (int round = 0; round < kMaxRounds; ++round) {
    const Minimum found = fit_within_box({evaluate, -1}, Eigen::VectorXd::Zero(data.size() + 1), bounds, y);
    y = found.y;
    const double violation = objective.evaluate(y).derived[0] - target;
    if (weight * std::abs(violation) < kMaxViolation) {
      return {y, residuals_at(objective, data, y).squaredNorm(), found.converged};
    }
    shifted_target -= violation;
  }
  return {y};
}

Minimum fit_at_target(const Objective& objective, const Eigen::VectorXd& data, const Bounds& bounds,
                      const Eigen::VectorXd& start) {
  Minimum minimum = fit_within_box(objective, data, bounds, start);
  if (!minimum.converged && bounds.is_pivot_bounded) {
    minimum.keep_better(fit_by_multipliers(objective, data, bounds, minimum.y));
  }
  return minimum;
}

}  // namespace

void Minimum::keep_better(const Minimum& other) {
  const auto rank = [](const Minimum& m) { return m.chi2 + (m.converged ? 0 : kernel::kDropTolerance); };
  if (rank(other) < rank(*this) - 1e-9) *this = other;
}

Minimum ceres_fit(const Objective& objective, const Eigen::VectorXd& data, const Bounds& bounds,
                  const Eigen::VectorXd& start) {
  static const bool quiet = (FLAGS_minloglevel = google::GLOG_FATAL, true);  // a refused step is routine here
  static_cast<void>(quiet);
  if (bounds.derived_lower == bounds.derived_upper) return fit_at_target(objective, data, bounds, bounds.clamp(start));
  Minimum minimum = fit_within_box(objective, data, bounds, bounds.clamp(start));
  if (objective.pivot < 0) return minimum;
  const double derived = objective.evaluate(minimum.y).derived[0];
  Bounds pinned = bounds;
  pinned.derived_lower = pinned.derived_upper = std::clamp(derived, bounds.derived_lower, bounds.derived_upper);
  return pinned.derived_lower == derived ? minimum : fit_at_target(objective, data, pinned, bounds.clamp(start));
}

}  // namespace cosmobelt
