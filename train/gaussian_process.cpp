#include "train/gaussian_process.hpp"

#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <limits>

namespace cosmobelt {
namespace {

/// `scales` holds logarithms: an inverse length for each input, an amplitude for each, the noise, and the
/// quadratic's amplitude.
Eigen::MatrixXd compute_covariance(const Eigen::VectorXd& scales, const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  Eigen::ArrayXXd distances = Eigen::ArrayXXd::Zero(a.cols(), b.cols());
  Eigen::ArrayXXd single = distances;
  for (Eigen::Index p = 0; p < a.rows(); ++p) {
    const Eigen::ArrayXXd squares = (a.row(p).transpose().replicate(1, b.cols()).rowwise() - b.row(p)).array().square();
    distances += std::exp(2 * scales[p]) * squares;
    single += std::exp(2 * scales[a.rows() + p]) / (1 + squares / 2);
  }
  const Eigen::MatrixXd products = a.transpose() * (2 * scales.head(a.rows())).array().exp().matrix().asDiagonal() * b;
  return (-distances / 2).exp() + single + std::exp(2 * scales[2 * a.rows() + 1]) * products.array().square();
}

Eigen::MatrixXd affine(const Eigen::MatrixXd& inputs) {
  return (Eigen::MatrixXd(inputs.rows() + 1, inputs.cols()) << Eigen::RowVectorXd::Ones(inputs.cols()), inputs)
      .finished();
}

}  // namespace

Eigen::MatrixXd smoothing_matrix(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& whitened,
                                 const Eigen::VectorXd& weights, const Eigen::MatrixXd& wanted) {
  const Eigen::Index n = inputs.rows();
  const Eigen::MatrixXd linear = affine(inputs).transpose();
  // The combinations of samples that are blind to the mean.
  const Eigen::MatrixXd contrasts =
      Eigen::MatrixXd(linear.householderQr().householderQ()).rightCols(inputs.cols() - n - 1);
  const Eigen::MatrixXd observed = (whitened * contrasts).transpose();
  const auto covariance = [&](const Eigen::VectorXd& scales) {
    Eigen::MatrixXd matrix = compute_covariance(scales, inputs, inputs);
    matrix.diagonal().array() += std::exp(2 * scales[2 * n]) / weights.array();
    return matrix;
  };
  const auto cost = [&](const Eigen::VectorXd& scales) {  // with the overall amplitude at its best
    const Eigen::LLT<Eigen::MatrixXd> factor(contrasts.transpose() * covariance(scales) * contrasts);
    if (factor.info() != Eigen::Success) return std::numeric_limits<double>::infinity();
    return static_cast<double>(observed.rows()) / 2 * std::log(factor.matrixL().solve(observed).squaredNorm()) +
           factor.matrixLLT().diagonal().array().log().sum();
  };

  Eigen::VectorXd scales(2 * n + 2);
  scales << Eigen::VectorXd::Constant(n, -2), Eigen::VectorXd::Constant(n, -7), -8, 1;
  const Eigen::VectorXd first = scales;
  const auto penalised = [&](const Eigen::VectorXd& trial) {  // a weak prior, for when there are very few samples
    return cost(trial) + (trial - first).head(n).squaredNorm() / 4 + (trial - first).squaredNorm() / 30;
  };
  double best = penalised(scales);
  for (const double step : {1.0, 1.0, 0.5, 0.25}) {
    for (Eigen::Index p = 0; p < scales.size(); ++p) {
      for (const double direction : {step, -step}) {
        for (Eigen::VectorXd trial = scales; (trial[p] += direction) > -13; scales = trial) {
          const double value = penalised(trial);
          if (!(value < best)) break;
          best = value;
        }
      }
    }
  }

  const Eigen::MatrixXd own = covariance(scales);
  const Eigen::MatrixXd from_mean = linear.transpose().completeOrthogonalDecomposition().solve(affine(wanted));
  const Eigen::MatrixXd rest = contrasts.transpose() * (compute_covariance(scales, inputs, wanted) - own * from_mean);
  return from_mean + contrasts * (contrasts.transpose() * own * contrasts).llt().solve(rest);
}

}  // namespace cosmobelt
