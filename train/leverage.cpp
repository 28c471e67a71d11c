#include "train/leverage.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

namespace cosmobelt {
namespace {

/// Columns in the frame in which the Gram matrix of `features` is the identity. Their squares are leverages.
Eigen::MatrixXd standardised(const Eigen::MatrixXd& features, const Eigen::MatrixXd& columns) {
  Eigen::MatrixXd gram = features * features.transpose();
  gram.diagonal().array() += 1e-10 * features.row(0).squaredNorm();
  return gram.llt().matrixL().solve(columns);
}

}  // namespace

Eigen::MatrixXd features_of(const Network& network, const Eigen::MatrixXd& inputs) {
  const Eigen::Index count = network.output.cols();
  return DeviceNetwork({network.hidden, Eigen::MatrixXd::Identity(count, count)}, Device::cpu)(inputs);
}

std::vector<Eigen::Index> find_outliers(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets,
                                        const Eigen::VectorXd& weights) {
  constexpr double kUnusual = 300;  // times the 90th percentile
  constexpr double kJitter = 1e-4;  // CLASS's, which keeps a combination from being wild
  Eigen::MatrixXd samples(1 + inputs.rows() + targets.rows(), inputs.cols());
  samples << Eigen::RowVectorXd::Constant(inputs.cols(), 100), 100 * inputs,
      targets.colwise() - targets.rowwise().mean();
  Eigen::MatrixXd gram = blas_product(samples.transpose(), samples);
  gram.diagonal().array() += kJitter;
  const Eigen::ArrayXd left = weights.array().square().min(1) /
                              gram.llt().solve(Eigen::MatrixXd::Identity(gram.rows(), gram.cols())).diagonal().array();
  std::vector sorted(left.begin(), left.end());
  std::ranges::sort(sorted);
  std::vector<Eigen::Index> outliers;
  for (Eigen::Index i = 0; i < left.size(); ++i) {
    if (left[i] > std::max(0.1, kUnusual * sorted[sorted.size() * 9 / 10])) outliers.push_back(i);
  }
  return outliers;
}

std::vector<Eigen::Index> least_certain(const Eigen::MatrixXd& features, const Eigen::MatrixXd& candidates,
                                        const Eigen::ArrayXd& scale, int count) {
  Eigen::MatrixXd known = features;
  std::vector<Eigen::Index> chosen(count);
  Eigen::ArrayXd open = scale;
  for (Eigen::Index& next : chosen) {
    (open * standardised(known, candidates).colwise().squaredNorm().transpose().array()).maxCoeff(&next);
    open[next] = 0;
    known.conservativeResize(Eigen::NoChange, known.cols() + 1);
    known.rightCols(1) = candidates.col(next);
  }
  return chosen;
}

}  // namespace cosmobelt
