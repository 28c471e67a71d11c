#include "inference/critical_surface.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <numeric>

#include "inference/gaussian.hpp"

namespace cosmobelt {

ValleyMetric::ValleyMetric(const std::vector<PlanePoint>& points) : mean_(Eigen::Vector2d::Zero()) {
  const auto count = static_cast<double>(points.size());
  for (const PlanePoint& point : points) mean_ += Eigen::Vector2d(point[0], point[1]) / count;
  Eigen::Matrix2d covariance = Eigen::Matrix2d::Zero();
  for (const PlanePoint& point : points) {
    const Eigen::Vector2d offset = Eigen::Vector2d(point[0], point[1]) - mean_;
    covariance += offset * offset.transpose() / count;
  }
  covariance.diagonal() = (1 + 1e-8) * covariance.diagonal().array() + 1e-100;  // the points may be collinear
  whitening_ = Eigen::Matrix2d(covariance.llt().matrixL()).inverse();
}

Eigen::Vector2d ValleyMetric::whiten(const PlanePoint& point) const {
  return whitening_ * (Eigen::Vector2d(point[0], point[1]) - mean_);
}

Eigen::Matrix2Xd ValleyMetric::whiten(const std::vector<PlanePoint>& points) const {
  Eigen::Matrix2Xd whitened(2, points.size());
  for (Eigen::Index i = 0; i < whitened.cols(); ++i) whitened.col(i) = whiten(points[i]);
  return whitened;
}

std::vector<PlanePoint> choose_spread_points(const std::vector<PlanePoint>& candidates,
                                             const std::vector<double>& priorities,
                                             const std::vector<PlanePoint>& existing, const ValleyMetric& metric,
                                             std::size_t count) {
  const Eigen::Matrix2Xd whitened = metric.whiten(candidates);
  std::vector<double> scores = priorities;
  for (double& score : scores) score *= 1e6;
  const auto lower_scores = [&](const PlanePoint& point) {
    const Eigen::Vector2d centre = metric.whiten(point);
    for (Eigen::Index i = 0; i < whitened.cols(); ++i) {
      scores[i] = std::min(scores[i], priorities[i] * (whitened.col(i) - centre).norm());
    }
  };
  std::ranges::for_each(existing, lower_scores);
  std::vector<PlanePoint> chosen;
  while (chosen.size() < count && !scores.empty()) {
    const auto highest = std::ranges::max_element(scores);
    if (*highest < 1e-9) break;
    lower_scores(chosen.emplace_back(candidates[highest - scores.begin()]));
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<PlanePoint> choose_toy_nodes(const Surface& surface, const Study& study) {
  constexpr double kExpectedOffset = -0.1;  // of a contour from Wilks's, in sigma
  constexpr std::size_t kCandidatesPerOutline = 600;
  std::vector<double> wilks_radii(study.levels.size());
  std::ranges::transform(study.levels, wilks_radii.begin(),
                         [](double level) { return std::sqrt(chi2_quantile(level, 2)); });
  std::set<PlanePoint> unique;
  const auto add_candidates = [&](double radius) {
    for (const Outline& outline : trace_outlines(surface.make_region([=](const PlanePoint&) { return radius; }))) {
      const std::size_t stride = outline.size() / kCandidatesPerOutline + 1;
      for (std::size_t i = 0; i < outline.size(); ++i) {
        const bool is_corner = outline[i].kind != outline[(i + 1) % outline.size()].kind;
        if (i % stride == 0 || is_corner) unique.insert(outline[i].inner_node);
      }
    }
  };
  for (const double radius : wilks_radii) {
    for (const double offset : {-0.4, kExpectedOffset, 0.05}) add_candidates(std::max(radius + offset, radius / 2));
  }
  if (unique.empty()) add_candidates(std::sqrt(surface.reach()) - 0.1);
  const std::vector<PlanePoint> candidates(unique.begin(), unique.end());
  if (candidates.empty()) return {};
  std::vector<double> priorities;
  for (const PlanePoint& candidate : candidates) {
    const double radius = surface.get_mesh().interpolate_radius(candidate);
    double offset = kInfinity;
    for (const double wilks : wilks_radii) offset = std::min(offset, std::abs(radius - wilks - kExpectedOffset));
    // Rounded, so that shards on different processors break ties alike.
    priorities.push_back(std::round(16 * std::sqrt(0.08 + std::exp(-std::pow(offset / 0.25, 2)))));
  }
  return choose_spread_points(candidates, priorities, {}, ValleyMetric(candidates), study.nodes);
}

CriticalSurface::CriticalSurface(const std::vector<PlanePoint>& nodes, const std::vector<Replicas>& radii,
                                 ValleyMetric metric)
    : metric_(std::move(metric)), nodes_(metric_.whiten(nodes)), error_slopes_(nodes.size()) {
  const Eigen::Index count = nodes_.cols();
  Eigen::MatrixXd system = Eigen::MatrixXd::Ones(count + 1, count + 1);
  Eigen::MatrixXd values = Eigen::MatrixXd::Zero(count + 1, kReplicas);
  system(count, count) = 0;
  for (Eigen::Index i = 0; i < count; ++i) {
    system.col(i).head(count) = compute_distances(nodes[i]);
    values.row(i) = radii[i].matrix().transpose();
  }
  const Eigen::MatrixXd inverse = system.inverse();
  coefficients_ = inverse * values;
  system.diagonal().setConstant(kInfinity);
  for (Eigen::Index i = 0; i < count; ++i) {
    // The leave-one-out error is coefficient i over entry (i, i) of the inverse.
    error_slopes_[i] =
        count < 2 ? 1 : std::abs(coefficients_(i, 0) / inverse(i, i)) / system.col(i).head(count).minCoeff();
  }
}

Eigen::VectorXd CriticalSurface::compute_distances(const PlanePoint& point) const {
  return (nodes_.colwise() - metric_.whiten(point)).colwise().norm().transpose();
}

double CriticalSurface::interpolate(const PlanePoint& point) const {
  return coefficients_(nodes_.cols(), 0) + compute_distances(point).dot(coefficients_.col(0).head(nodes_.cols()));
}

double CriticalSurface::estimate_monte_carlo_error(const PlanePoint& point) const {
  Eigen::VectorXd basis = Eigen::VectorXd::Ones(nodes_.cols() + 1);
  basis.head(nodes_.cols()) = compute_distances(point);
  return spread(Eigen::VectorXd(coefficients_.transpose() * basis).array());
}

double CriticalSurface::estimate_interpolation_error(const PlanePoint& point) const {
  const Eigen::VectorXd distances = compute_distances(point);
  std::vector<Eigen::Index> order(distances.size());
  std::iota(order.begin(), order.end(), 0);
  const auto nearest_end = order.begin() + std::min<Eigen::Index>(4, distances.size());
  std::ranges::partial_sort(order, nearest_end, {}, [&](Eigen::Index i) { return distances[i]; });
  double slope = 0;
  for (auto i = order.begin(); i != nearest_end; ++i) slope = std::max(slope, error_slopes_[*i]);
  return slope * distances[order.front()];
}

}  // namespace cosmobelt
