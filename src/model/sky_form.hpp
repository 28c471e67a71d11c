// A likelihood with surveys, written as least squares.
//
// Wishart's chi2 is linear in the data. About a reference prediction it is |z - m|^2 + c, where z is the whitened data,
// m the whitened change of the inverse spectra, and c, of third order in m, holds no data. One more row, which is
// sqrt(floor + c) and has no noise, makes that a sum of squares. Additive terms keep their rows.
#pragma once

#include <Eigen/SparseCore>

#include "likelihood/likelihood.hpp"

namespace cosmobelt {

class SkyForm {
 public:
  SkyForm(const Likelihood& likelihood, Eigen::VectorXd reference);

  /// Calls visit(row, bin) for each bin of the likelihood's surveys, at its first row.
  static void for_each_bin(const Likelihood& likelihood, const std::function<void(Eigen::Index, const SkyBin&)>& visit);

  /// Turns variables of unit variance into fluctuations of the data, if `truth` is their mean.
  [[nodiscard]] Eigen::SparseMatrix<double> colouring(const Eigen::VectorXd& truth) const;

  /// The inverse of that at the reference.
  [[nodiscard]] const Eigen::SparseMatrix<double>& whitening() const { return whitening_; }

  /// m, with c below it, for each column.
  [[nodiscard]] Eigen::MatrixXd terms(const Eigen::MatrixXd& predictions) const;

  /// The last row's prediction for c. It is 0 at the reference, where its datum is -sqrt(floor).
  static Eigen::ArrayXd last_row(const Eigen::ArrayXd& c, double floor) {
    return (floor + c).max(1).sqrt() - std::sqrt(floor);
  }

  /// z, with that datum below it.
  [[nodiscard]] Eigen::VectorXd data_rows(const Eigen::VectorXd& data, double floor) const;

 private:
  const Likelihood& likelihood_;
  Eigen::VectorXd reference_;
  Eigen::SparseMatrix<double> colouring_;
  Eigen::SparseMatrix<double> whitening_;
};

/// Which of these predictions serves best as the reference. J^T J overstates the curvature where the spectra are lower
/// than there, which fits take worse than the opposite.
Eigen::Index choose_reference(const Likelihood& likelihood, const Eigen::MatrixXd& predictions);

}  // namespace cosmobelt
