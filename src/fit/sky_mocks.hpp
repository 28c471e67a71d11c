// The mocks of a compiled survey. Bins with few modes are Wishart draws; the rest is one compressed Gaussian.
#pragma once

#include "model/compiled_model.hpp"
#include "model/sky_form.hpp"

namespace cosmobelt {

/// Fills all of a SkyNoise that is the same at every truth.
void prepare_wisharts(const Likelihood& likelihood, kernel::SkyNoise& noise);

/// About one true prediction.
class SkyMocks {
 public:
  SkyMocks(const Likelihood& likelihood, const CompiledModel& compiled, Eigen::VectorXd truth);

  /// Of the compressed data.
  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  [[nodiscard]] const Eigen::MatrixXd& covariance() const { return covariance_; }

  /// Fills the rest of a prepared SkyNoise.
  void store(kernel::SkyNoise& noise) const;

  /// The whole data vector of one of the job's toys.
  [[nodiscard]] Eigen::VectorXd replay(const kernel::ToyJob& job, std::uint64_t index) const;

 private:
  Eigen::VectorXd truth_;
  Eigen::SparseMatrix<double> colouring_;
  std::vector<Eigen::Index> exact_rows_;
  Eigen::VectorXd units_;  ///< turn the kernel's Wishart variables into ones of unit variance
  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  Eigen::MatrixXd weights_;
  Eigen::MatrixXd root_;
  Eigen::MatrixXd basis_;  ///< the Gaussian variables that the compressed normals stand for
};

}  // namespace cosmobelt
