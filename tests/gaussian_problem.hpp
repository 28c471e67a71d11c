// Random Gaussian problems, as studies and as oracles.
#pragma once

#include <random>

#include "tests/gaussian_oracle.hpp"
#include "tests/support.hpp"

namespace cosmobelt::testing {

/// A measurement of 1 to 6 parameters with correlations up to 0.999. The parameter of interest and up to two others
/// have bounds, which the data lie up to 4 sigma outside. Values are in sigma from the data, unless stated.
class GaussianProblem {
 public:
  explicit GaussianProblem(int seed);

  [[nodiscard]] double draw_uniform(double lower, double upper) {
    return std::uniform_real_distribution(lower, upper)(generator_);
  }

  /// The contents of measurements.txt and covariance.txt.
  [[nodiscard]] std::string format_measurements() const;
  [[nodiscard]] std::string format_covariance() const;

  /// `theory`, `likelihood` and `params`.
  [[nodiscard]] std::string format_model() const;
  [[nodiscard]] std::string format_truth() const;

  /// An automatic, a coarse or a wide scan.
  [[nodiscard]] std::string draw_scan();

  /// Of the parameter of interest.
  [[nodiscard]] std::string get_name() const;
  [[nodiscard]] double get_sigma() const;
  [[nodiscard]] double to_value(double sigmas) const { return to_value(0, sigmas); }
  [[nodiscard]] double to_sigmas(double value) const { return (value - to_value(0)) / get_sigma(); }
  [[nodiscard]] double get_lower_bound() const { return lower_[0]; }
  [[nodiscard]] double get_upper_bound() const { return upper_[0]; }

  [[nodiscard]] bool has_bounded_nuisance() const;
  [[nodiscard]] GaussianOracle make_oracle() const;

  /// A point within the bounds, and near them.
  [[nodiscard]] GaussianOracle::Vector get_truth() const;

 private:
  [[nodiscard]] double to_value(Eigen::Index param, double sigmas) const;

  std::mt19937_64 generator_;
  std::array<int, 6> order_{0, 1, 2, 3, 4, 5};
  Eigen::MatrixXd correlation_;
  Eigen::VectorXd lower_;
  Eigen::VectorXd upper_;
  Eigen::VectorXd truth_;
};

}  // namespace cosmobelt::testing
