#include "train/interpolation.hpp"

#include "io/draws.hpp"
#include "train/gaussian_process.hpp"

namespace cosmobelt {

Targets interpolated_targets(const Recipe& recipe, const Emulator& emulator, const Eigen::MatrixXd& outputs,
                             Eigen::MatrixXd& inputs, Eigen::VectorXd& weights) {
  constexpr Eigen::Index kPoints = 1200;
  const Eigen::MatrixXd picks = uniform_draws({0, 0, kernel::kSetupStream}, 3, kPoints);
  Eigen::MatrixXd points(inputs.rows(), kPoints);
  Eigen::VectorXd point_weights(kPoints);
  std::map<double, std::vector<Eigen::Index>> by_weight;
  for (Eigen::Index k = 0; k < weights.size(); ++k) by_weight[weights[k]].push_back(k);
  for (Eigen::Index i = 0; i < kPoints; ++i) {  // a run, moved along the difference of two of its kind
    point_weights[i] = weights[i % weights.size()];
    const std::vector<Eigen::Index>& peers = by_weight[point_weights[i]];
    const auto peer = [&](int draw) {
      return inputs.col(peers[static_cast<std::size_t>(picks(draw, i) * static_cast<double>(peers.size()))]);
    };
    points.col(i) = (inputs.col(i % weights.size()) + picks(2, i) * (peer(0) - peer(1))).cwiseMax(-1).cwiseMin(1);
  }

  const Eigen::Index count = std::ssize(emulator.nodes);
  const auto part = [&](auto& matrix, Spectrum s) {
    return matrix.middleRows(static_cast<int>(s) * count, count).array();
  };
  using enum Spectrum;
  const Eigen::MatrixXd encoded = encode_spectra(outputs, count);
  const Eigen::VectorXd mean = outputs.rowwise().mean();
  Eigen::VectorXd slopes = mean;  // of the outputs by their encoding
  part(slopes, TE) = (part(mean, TT) * part(mean, EE)).sqrt();
  slopes.tail(1).setOnes();
  const Eigen::MatrixXd whitened =
      whiten((slopes.asDiagonal() * (encoded.colwise() - encoded.rowwise().mean())).colwise() + mean, emulator.nodes);

  Eigen::MatrixXd guessed(outputs.rows(), kPoints);
  std::map<std::pair<int, int>, std::vector<Eigen::Index>> groups;  // CLASS's jitter grows steeply with l
  const std::vector<Block> blocks = scalar_targets(recipe, emulator, outputs).blocks;
  for (int b = 0; const Block& block : blocks) {
    for (const Eigen::Index row : block.rows) groups[{b, emulator.nodes[row % count] / 1001}].push_back(row);
    ++b;
  }
  for (const auto& [key, rows] : groups) {
    const Eigen::MatrixXd own = compress(whitened(rows, Eigen::placeholders::all), weights);
    guessed(rows, Eigen::placeholders::all) =
        blas_product(encoded(rows, Eigen::placeholders::all), smoothing_matrix(inputs, own, weights, points));
  }
  inputs = points;
  weights = point_weights;
  return scalar_targets(recipe, emulator, decode_spectra(guessed, count));
}

}  // namespace cosmobelt
