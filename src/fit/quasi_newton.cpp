#include "fit/quasi_newton.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <algorithm>
#include <numbers>
#include <utility>
#include <vector>

namespace cosmobelt {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Indices = std::vector<Index>;

constexpr double kFlat = 1e-3;    // the least curvature: a prior far wider than the box
constexpr double kLongest = 0.3;  // of a difference, in any variable

Indices indices_where(Index size, const std::function<bool(Index)>& condition) {
  Indices found;
  for (Index i = 0; i < size; ++i) {
    if (condition(i)) found.push_back(i);
  }
  return found;
}

Indices free_variables(const ScalarProblem& problem) {
  return indices_where(problem.lower.size(), [&](Index i) { return problem.lower[i] < problem.upper[i]; });
}

MatrixXd inverse_of(const MatrixXd& matrix) {
  return matrix.llt().solve(MatrixXd::Identity(matrix.rows(), matrix.cols()));
}

/// chi2 after each of these moves of the free variables.
VectorXd after(const ScalarProblem& problem, const VectorXd& x, const Indices& free, const MatrixXd& moves) {
  MatrixXd points = x.replicate(1, moves.cols());
  points(free, Eigen::placeholders::all) += moves;
  for (auto point : points.colwise()) point = problem.clamp(point);
  return problem.chi2(points);
}

/// In sigmas: long enough to rise above the noise.
double difference_step(double noise) { return std::clamp(5 * std::sqrt(noise), 0.02, 0.7); }

/// One move for each free variable, `step` sigmas long or less. Any two together stay within the limits: a variable
/// near one is changed by its own move alone, and inwards, while the others follow the valley.
MatrixXd independent_moves(const ScalarProblem& problem, const Descent& at, const Indices& free, double step) {
  const MatrixXd curvature = at.curvature(free, free);
  const Index n = curvature.rows();
  const double longest = std::min(step, kLongest);
  const VectorXd reach = 2 * (step * inverse_of(curvature).diagonal().cwiseSqrt()).cwiseMin(longest);
  const VectorXd above = (problem.upper - at.x)(free);
  const VectorXd below = (at.x - problem.lower)(free);
  const auto is_inner = [&](Index i) { return std::min(above[i], below[i]) > reach[i]; };
  const Indices inner = indices_where(n, is_inner);
  const Eigen::LLT<MatrixXd> factor(curvature(inner, inner));

  MatrixXd moves = MatrixXd::Identity(n, n);
  moves(inner, inner) = MatrixXd(factor.matrixU().solve(MatrixXd(moves(inner, inner))));
  for (Index i = 0; i < n; ++i) {
    if (!is_inner(i)) moves(inner, i) = VectorXd(-factor.solve(VectorXd(curvature(inner, i))));
    auto move = moves.col(i);
    move *= std::min(step / std::sqrt(move.dot(curvature * move)), longest / move.lpNorm<Eigen::Infinity>());
    if (is_inner(i)) continue;
    move *= std::min(std::max(above[i], below[i]) / (2 * move[i]), 1.0) * (above[i] > below[i] ? 1 : -1);
  }
  return moves;
}

/// Half of it, with zeros for the pinned variables. The curvature corrects forward differences; where that is not
/// good enough, they are central as far as the limits allow.
VectorXd gradient_at(const ScalarProblem& problem, const Descent& at, const Indices& free, bool is_central) {
  const MatrixXd moves = independent_moves(problem, at, free, difference_step(problem.noise_factor * at.noise));
  const VectorXd bends = (moves.transpose() * at.curvature(free, free) * moves).diagonal();
  const VectorXd ahead = after(problem, at.x, free, moves);
  VectorXd rises = ahead.array() - at.chi2 - bends.array();
  for (Index j = 0; is_central && j < moves.cols(); ++j) {
    VectorXd behind = at.x;
    behind(free) -= moves.col(j);
    if (behind == problem.clamp(behind)) rises[j] = (ahead[j] - problem.chi2(behind)[0]) / 2;
  }
  VectorXd gradient = VectorXd::Zero(at.x.size());
  gradient(free) = VectorXd(moves.transpose().partialPivLu().solve(rises / 2));
  return gradient;
}

/// The minimum of the quadratic model within the limits, by an active set.
VectorXd newton_target(const ScalarProblem& problem, const Descent& at, const VectorXd& gradient) {
  const Index n = at.x.size();
  VectorXd x = at.x;
  Eigen::ArrayX<bool> held = x.array() <= problem.lower.array() || x.array() >= problem.upper.array();
  for (Index round = 0; round < 10 * n; ++round) {
    const Indices moving = indices_where(n, [&](Index i) { return !held[i]; });
    const VectorXd slope = gradient + at.curvature * (x - at.x);
    VectorXd step = VectorXd::Zero(n);
    step(moving) = VectorXd(-MatrixXd(at.curvature(moving, moving)).llt().solve(VectorXd(slope(moving))));
    const VectorXd limits = (step.array() > 0).select(problem.upper, problem.lower);
    Index i = 0;
    const double share = (step.array() == 0).select(2.0, (limits - x).array() / step.array()).minCoeff(&i);
    x += std::min(share, 1.0) * step;
    if (share < 1) {
      x[i] = limits[i];
      held[i] = true;
      continue;
    }
    const Eigen::ArrayXd pull = (gradient + at.curvature * (x - at.x)).array() / at.curvature.diagonal().array().sqrt();
    const Eigen::ArrayXd inwards = (x.array() <= problem.lower.array()).select(-pull, pull);
    if ((held && problem.lower.array() < problem.upper.array()).select(inwards, 0.0).maxCoeff(&i) < 1e-6) break;
    held[i] = false;
  }
  return problem.clamp(x);
}

/// Powell's damped BFGS. Nothing is known of how the gradient changes in the pinned variables.
void update_curvature(MatrixXd& curvature, const Indices& free, const VectorXd& move, const VectorXd& change) {
  const VectorXd expected = curvature * move;
  const double length = move.dot(expected);
  VectorXd found = expected;
  found(free) = change(free);
  if (const double ratio = move.dot(found) / length; ratio < 0.2) {
    found = expected + 0.8 / (1 - ratio) * (found - expected);
  }
  curvature += found * found.transpose() / move.dot(found) - expected * expected.transpose() / length;
}

/// Moves to a lower point on the way to `target`, or beyond it if the model was too stiff. False if there is none.
/// The target itself may be higher by `slack`.
bool search_line(const ScalarProblem& problem, Descent& at, const VectorXd& target, double slope, double drop,
                 int tries, double slack) {
  const VectorXd start = at.x;
  const double before = at.chi2;
  const auto chi2_at = [&](double share) {
    const VectorXd x = share == 1 ? target : problem.clamp(start + share * (target - start));
    const double chi2 = problem.chi2(x)[0];
    if (chi2 < at.chi2 + (at.x == start && share == 1 ? slack : 0)) std::tie(at.x, at.chi2) = std::pair(x, chi2);
    return chi2;
  };
  double share = 1;
  for (int i = 0; i < tries && at.x == start; ++i) {
    const double rise = chi2_at(share) - before;
    if (rise >= 0) share *= std::clamp(-slope * share / (2 * (rise - slope * share)), 0.1, 0.5);
  }
  if (share == 1 && before - at.chi2 > 1.5 * drop) {
    for (double lowest = before; share < 100 && at.chi2 < std::exchange(lowest, at.chi2);) chi2_at(share *= 3);
  }
  return at.x != start;
}

/// The drop that the noise alone makes a gradient predict, and the least that can be told from the noise.
double unresolved_drop(const ScalarProblem& problem, const Descent& at, const Indices& free) {
  const double noise = problem.noise_factor * at.noise;
  return static_cast<double>(free.size()) * std::pow(noise / difference_step(noise), 2) + 2 * noise;
}

/// The scatter about a quartic, along a short line.
double measure_noise(const ScalarProblem& problem, const Descent& at, const Indices& free) {
  constexpr int kPoints = 12;
  constexpr int kTerms = 5;
  const VectorXd line =
      independent_moves(problem, at, free, 0.1).rowwise().sum() * 2 / std::sqrt(static_cast<double>(free.size()));
  Eigen::RowVectorXd shares(kPoints);
  MatrixXd powers(kPoints, kTerms);
  for (int i = 0; i < kPoints; ++i) {
    shares[i] = std::fmod((i + 1) * std::numbers::phi, 1.0);
    for (int k = 0; k < kTerms; ++k) powers(i, k) = std::pow(2 * shares[i] - 1, k);
  }
  const VectorXd rises = after(problem, at.x, free, line * shares).array() - at.chi2;
  const VectorXd smooth = powers * (inverse_of(powers.transpose() * powers) * (powers.transpose() * rises));
  return rises.allFinite() ? (rises - smooth).norm() / std::sqrt(kPoints - kTerms) : at.noise;
}

}  // namespace

Descent first_guess(const ScalarProblem& problem, const VectorXd& x, double chi2) {
  Descent descent{x, chi2, MatrixXd::Identity(x.size(), x.size())};
  for (const Index i : free_variables(problem)) {
    const double above = problem.upper[i] - x[i];
    const double below = x[i] - problem.lower[i];
    const double longest = std::min(std::max(above, below) / 2, kLongest);
    double step = longest / 10;
    for (int round = 0; round < 8; ++round) {
      const VectorXd values = after(problem, x, {i}, Eigen::RowVector2d(1, 2) * (above > below ? step : -step));
      const double bend = values.allFinite() ? std::abs(values[1] - 2 * values[0] + chi2) / 2 : 100;
      descent.curvature(i, i) = bend / (step * step) + kFlat;
      if (bend < 10 && (bend > 0.1 || step == longest)) break;
      step = std::min(step * std::clamp(1 / std::sqrt(bend), 0.01, 10.0), longest);
    }
  }
  return descent;
}

void measure_curvature(const ScalarProblem& problem, Descent& descent) {
  const Indices free = free_variables(problem);
  const Index n = std::ssize(free);
  if (n == 0) return;
  descent.noise = measure_noise(problem, descent, free);
  const double step = std::max(2 * difference_step(descent.noise), 0.05);
  const MatrixXd moves = independent_moves(problem, descent, free, step);
  const VectorXd single = after(problem, descent.x, free, moves);
  MatrixXd bends = moves.transpose() * descent.curvature(free, free) * moves;
  for (Index i = 0; i < n; ++i) {
    const VectorXd both = after(problem, descent.x, free, moves.leftCols(i + 1).colwise() + moves.col(i));
    for (Index j = 0; j <= i; ++j) {
      const double bend = (both[j] - single[i] - single[j] + descent.chi2) / 2;
      if (std::isfinite(bend)) bends(i, j) = bends(j, i) = bend;
    }
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> eigen(bends);
  const double resolved = std::max(descent.noise * std::sqrt(static_cast<double>(n)), 1e-7 * step * step);
  const MatrixXd root = eigen.eigenvalues().cwiseAbs().cwiseMax(resolved).cwiseSqrt().asDiagonal() *
                        eigen.eigenvectors().transpose() * moves.inverse();
  descent.curvature = MatrixXd::Identity(descent.x.size(), descent.x.size()) * kFlat;
  descent.curvature(free, free) += root.transpose() * root;
}

void correct(const ScalarProblem& problem, Descent& descent) {
  constexpr int kMostSteps = 3;
  const Indices free = free_variables(problem);
  for (int step = 0; step < kMostSteps && !free.empty() && std::isfinite(descent.chi2); ++step) {
    const VectorXd gradient = gradient_at(problem, descent, free, false);
    if (!gradient.allFinite()) return;
    const VectorXd target = newton_target(problem, descent, gradient);
    const VectorXd move = target - descent.x;
    const double drop = -move.dot(2 * gradient + descent.curvature * move);
    if (drop < problem.tolerance(descent.chi2) + 3 * unresolved_drop(problem, descent, free)) return;
    const double chi2 = problem.chi2(target)[0];
    if (!(chi2 < descent.chi2)) return;
    std::tie(descent.x, descent.chi2) = std::pair(target, chi2);
  }
}

void descend(const ScalarProblem& problem, Descent& descent, int steps) {
  const Indices free = free_variables(problem);
  const double unresolved = unresolved_drop(problem, descent, free);
  // A gradient shows a far smaller drop than two values can, so a step is taken on its word unless chi2 clearly rises.
  const double slack = 3 * descent.noise;
  descent.converged = free.empty();
  VectorXd last_x = descent.x;
  VectorXd last_gradient;
  bool is_central = false;
  for (int step = 0; step < steps && !descent.converged; ++step) {
    const VectorXd gradient = gradient_at(problem, descent, free, is_central);
    if (!gradient.allFinite()) return;
    // Over a shorter way, the gradient changes by little more than its errors.
    if (const VectorXd way = descent.x - last_x; way.dot(descent.curvature * way) > unresolved) {
      update_curvature(descent.curvature, free, way, gradient - last_gradient);
    }
    std::tie(last_x, last_gradient) = std::pair(descent.x, gradient);
    const VectorXd target = newton_target(problem, descent, gradient);
    const VectorXd move = target - descent.x;
    const double slope = 2 * gradient.dot(move);
    const double drop = -slope - move.dot(descent.curvature * move);
    const double tolerance = problem.tolerance(descent.chi2) + unresolved / 10;
    const double before = descent.chi2;
    const bool moved = search_line(problem, descent, target, slope, drop, drop < tolerance ? 1 : 6, slack);
    const double gain = before - descent.chi2;
    // With the best gradient that there is, a small drop that fails to come is the model's error.
    descent.converged =
        drop < (is_central ? 5 : 1) * tolerance && gain < (drop < tolerance ? 2 : 0.5) * tolerance + slack;
    if (!moved && is_central) return;
    is_central = is_central || gain < std::min(drop / 10, tolerance);
  }
}

}  // namespace cosmobelt
