// Interpolation of released likelihood tables.
#pragma once

#include <Eigen/Core>

namespace cosmobelt {

/// A natural cubic spline through ascending nodes. Outside them it keeps its end value.
class Spline {
 public:
  Spline(Eigen::VectorXd x, Eigen::VectorXd y);

  [[nodiscard]] double operator()(double x) const;
  [[nodiscard]] double slope(double x) const;
  [[nodiscard]] double clamp(double x) const { return std::clamp(x, x_[0], x_[x_.size() - 1]); }

  /// Where it is lowest.
  [[nodiscard]] double minimum() const;

 private:
  struct Place {
    Eigen::Index i;
    double width;
    double right;  ///< 0 at node i, 1 at node i + 1
  };
  [[nodiscard]] Place locate(double x) const;

  Eigen::VectorXd x_;
  Eigen::VectorXd y_;
  Eigen::VectorXd curvature_;
};

/// A tabulated chi2 in one variable, as a signed root that least squares can use.
class SignedRoot {
 public:
  explicit SignedRoot(Spline chi2) : chi2_(std::move(chi2)), best_(chi2_.minimum()) {}

  [[nodiscard]] double offset() const { return chi2_(best_); }

  /// Its square plus offset() is chi2. Past the table it goes on in a straight line from the minimum.
  [[nodiscard]] double operator()(double x) const;

 private:
  Spline chi2_;
  double best_;
};

}  // namespace cosmobelt
