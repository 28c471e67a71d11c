#include "likelihood/spline.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>

namespace cosmobelt {

Spline::Spline(Eigen::VectorXd x, Eigen::VectorXd y)
    : x_(std::move(x)), y_(std::move(y)), curvature_(Eigen::VectorXd::Zero(x_.size())) {
  const Eigen::Index n = x_.size();
  Eigen::VectorXd upper = Eigen::VectorXd::Zero(n);
  for (Eigen::Index i = 1; i + 1 < n; ++i) {  // the Thomas algorithm
    const double before = x_[i] - x_[i - 1];
    const double after = x_[i + 1] - x_[i];
    const double pivot = 2 * (before + after) - before * upper[i - 1];
    upper[i] = after / pivot;
    curvature_[i] =
        (6 * ((y_[i + 1] - y_[i]) / after - (y_[i] - y_[i - 1]) / before) - before * curvature_[i - 1]) / pivot;
  }
  for (Eigen::Index i = n - 2; i > 0; --i) curvature_[i] -= upper[i] * curvature_[i + 1];
}

Spline::Place Spline::locate(double x) const {
  const Eigen::Index i = std::upper_bound(x_.begin() + 1, x_.end() - 1, x) - x_.begin() - 1;
  const double width = x_[i + 1] - x_[i];
  return {i, width, (clamp(x) - x_[i]) / width};
}

double Spline::operator()(double x) const {
  const auto [i, width, b] = locate(x);
  const double a = 1 - b;
  return a * y_[i] + b * y_[i + 1] +
         ((a * a * a - a) * curvature_[i] + (b * b * b - b) * curvature_[i + 1]) * width * width / 6;
}

double Spline::slope(double x) const {
  const auto [i, width, b] = locate(x);
  const double a = 1 - b;
  return (y_[i + 1] - y_[i]) / width +
         ((1 - 3 * a * a) * curvature_[i] + (3 * b * b - 1) * curvature_[i + 1]) * width / 6;
}

double Spline::minimum() const {
  Eigen::Index i = 0;
  y_.minCoeff(&i);
  const double from = x_[std::max<Eigen::Index>(i - 1, 0)];
  const double to = x_[std::min(i + 1, x_.size() - 1)];
  const auto along = [&](double fraction) { return (*this)(std::lerp(from, to, fraction)); };
  return std::lerp(from, to, boost::math::tools::brent_find_minima(along, 0.0, 1.0, 24).first);
}

double SignedRoot::operator()(double x) const {
  const double inside = chi2_.clamp(x);
  return inside == best_ ? 0
                         : std::sqrt(std::max(chi2_(inside) - offset(), 0.0)) * (x - best_) / std::abs(inside - best_);
}

}  // namespace cosmobelt
