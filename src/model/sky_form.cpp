#include "model/sky_form.hpp"

#include <Eigen/LU>
#include <numbers>

#include "likelihood/surveys/full_sky.hpp"

namespace cosmobelt {
namespace {

/// For TT, TE and EE. With C = L L^T, the data are L (1 + Z) L^T, and Z has independent entries.
Eigen::Matrix3d colouring_of(const Eigen::Vector3d& c, double modes) {
  const auto [t, slope, e] = Regression(c);
  const double cross = std::sqrt(t * e / 2);
  return std::sqrt(2 / modes) *
         Eigen::Matrix3d{{t, 0, 0}, {slope * t, cross, 0}, {slope * slope * t, 2 * slope * cross, e}};
}

/// The change of tr(C^-1 D) with the data's TT, TE and EE.
Eigen::Vector3d inverse_of(const Eigen::Vector3d& c) {
  return Eigen::Vector3d(c[2], -2 * c[1], c[0]) / (c[0] * c[2] - c[1] * c[1]);
}

Eigen::SparseMatrix<double> block_diagonal(const Likelihood& likelihood, const Eigen::VectorXd& truth, bool inverse) {
  Eigen::SparseMatrix<double> matrix(truth.size(), truth.size());
  matrix.setIdentity();
  matrix.reserve(Eigen::VectorXi::Constant(truth.size(), 3));
  SkyForm::for_each_bin(likelihood, [&](Eigen::Index row, const SkyBin& bin) {
    const Eigen::Matrix3d forward =
        colouring_of(bin.bands == 3 ? truth.segment<3>(row) : Eigen::Vector3d(truth[row], 0, 1), bin.modes);
    const Eigen::Matrix3d block = inverse ? forward.inverse() : forward;
    for (int i = 0; i < bin.bands; ++i) {
      for (int j = 0; j <= i; ++j) matrix.coeffRef(row + i, row + j) = block(i, j);
    }
  });
  matrix.makeCompressed();
  return matrix;
}

}  // namespace

SkyForm::SkyForm(const Likelihood& likelihood, Eigen::VectorXd reference)
    : likelihood_(likelihood),
      reference_(std::move(reference)),
      colouring_(colouring(reference_)),
      whitening_(block_diagonal(likelihood, reference_, true)) {}

void SkyForm::for_each_bin(const Likelihood& likelihood,
                           const std::function<void(Eigen::Index, const SkyBin&)>& visit) {
  for (Eigen::Index first = 0; const auto& term : likelihood.terms()) {
    for (Eigen::Index row = first; const SkyBin& bin : term->about().sky_bins) {
      visit(row, bin);
      row += bin.bands;
    }
    first += term->about().data.size();
  }
}

Eigen::SparseMatrix<double> SkyForm::colouring(const Eigen::VectorXd& truth) const {
  return block_diagonal(likelihood_, truth, false);
}

Eigen::MatrixXd SkyForm::terms(const Eigen::MatrixXd& predictions) const {
  const Eigen::Index size = reference_.size();
  Eigen::MatrixXd rows(size + 1, predictions.cols());
  for (Eigen::Index i = 0; i < rows.cols(); ++i) {
    const Eigen::VectorXd prediction = predictions.col(i);
    Eigen::VectorXd change = prediction - reference_;
    for_each_bin(likelihood_, [&](Eigen::Index row, const SkyBin& bin) {
      if (bin.bands == 1) change[row] = bin.modes / 2 * (1 / reference_[row] - 1 / prediction[row]);
      if (bin.bands == 1) return;
      change.segment<3>(row) =
          bin.modes / 2 * (inverse_of(reference_.segment<3>(row)) - inverse_of(prediction.segment<3>(row)));
    });
    rows.col(i).head(size) = colouring_.transpose() * change;
    rows(size, i) = likelihood_.chi2(reference_, prediction) - rows.col(i).head(size).squaredNorm();
  }
  return rows;
}

Eigen::VectorXd SkyForm::data_rows(const Eigen::VectorXd& data, double floor) const {
  return (Eigen::VectorXd(data.size() + 1) << whitening_ * (data - reference_), -std::sqrt(floor)).finished();
}

Eigen::Index choose_reference(const Likelihood& likelihood, const Eigen::MatrixXd& predictions) {
  Eigen::ArrayXd worst = Eigen::ArrayXd::Zero(predictions.cols());
  SkyForm::for_each_bin(likelihood, [&](Eigen::Index row, const SkyBin& bin) {
    const Eigen::ArrayXd levels = predictions.row(row + bin.bands - 1).array().log();
    worst = worst.max(2 * (levels - levels.minCoeff())).max(levels.maxCoeff() - levels);
    if (levels.maxCoeff() > levels.minCoeff() + std::numbers::ln2) {
      worst = worst.max(100 * (levels - levels.minCoeff()));
    }
  });
  Eigen::Index best = 0;
  worst.minCoeff(&best);
  return best;
}

}  // namespace cosmobelt
