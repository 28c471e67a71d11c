#include "train/targets.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "likelihood/bandpowers/simulated.hpp"
#include "theory/network_fit.hpp"
#include "theory/tensors.hpp"

namespace cosmobelt {
namespace {

constexpr int kFirstHighMultipole = 2 + Emulator::kLogRows;

/// Without their rows: the high multipoles' block, and so many others.
std::vector<Block> make_blocks(const Recipe& recipe, std::size_t runs, int others) {
  std::vector<Block> blocks(1 + others, {recipe.other_width.value_or(std::min(static_cast<int>(runs) / 7, 32))});
  blocks[0].width = recipe.high_l_width.value_or(std::min(static_cast<int>(runs) / 5, 48));
  return blocks;
}

}  // namespace

Eigen::MatrixXd whiten(const Eigen::MatrixXd& outputs, const std::vector<int>& nodes) {
  const bool deep = nodes.back() > 3200;
  const std::array surveys = {Survey{{10, 7.1, 5}, {68.1, 42.6, 65.4}, {109.4, 81.3, 133.6}, 0.65},
                              deep ? Survey{{3}, {1}, {1.41}, 0.4} : Survey{{1.4}, {15}, {21}, 0.036}};
  const double amplitude = Emulator::amplitude(Point());
  const Eigen::Index count = std::ssize(nodes);
  const Eigen::VectorXd mean = outputs.rowwise().mean();
  const Spectra typical = interpolate_nodes(amplitude * mean.head(kSpectrumCount * count), nodes);
  Eigen::MatrixXd whitened = outputs;
  for (Eigen::Index n = 0; n < count; ++n) {
    const int l = nodes[n];
    const double span = n + 1 < count ? nodes[n + 1] - l : 1;
    Eigen::Matrix3d precision = Eigen::Matrix3d::Zero();
    for (const Survey& survey : surveys) precision += span * survey.covariance(typical, l).inverse();
    const auto rows = Eigen::seqN(n, 3, count);
    Eigen::Matrix3d root = precision.llt().matrixU();
    if (l < kFirstHighMultipole) {
      root = precision.diagonal().cwiseSqrt().asDiagonal();  // there each spectrum is fitted apart
    }
    whitened(rows, Eigen::placeholders::all) = amplitude * root * outputs(rows, Eigen::placeholders::all);
    for (const Eigen::Index row : {3 * count + n, 4 * count + n}) {
      const double error = deep ? 1.5 + std::pow(l / 600.0, 2) : std::pow(l + 150.0, 1.5) / 800;  // of one mode
      whitened.row(row) *= std::sqrt(span * l) / (error * mean[row]);
    }
  }
  whitened.bottomRows(1) /= 0.01;
  return whitened;
}

Eigen::MatrixXd compress(const Eigen::MatrixXd& whitened, const Eigen::VectorXd& weights) {
  constexpr Eigen::Index kDirections = 48;
  const Eigen::MatrixXd centred = whitened.colwise() - whitened.rowwise().mean();
  return principal_directions(centred * weights.asDiagonal(), kDirections).basis.transpose() * centred;
}

Eigen::MatrixXd scalar_outputs(const std::vector<TrainingRun>& runs) {
  Eigen::MatrixXd outputs(runs.front().samples.size() + 1, runs.size());
  for (Eigen::Index i = 0; const TrainingRun& run : runs) {
    outputs.col(i++) << run.samples / Emulator::amplitude(run.point),
        std::log(run.derived.at("sigma8")) - run.point[Param::ln_A_s_1e10] / 2;
  }
  return outputs;
}

Targets scalar_targets(const Recipe& recipe, const Emulator& emulator, Eigen::MatrixXd outputs) {
  const auto& nodes = emulator.nodes;
  std::vector<Block> blocks = make_blocks(recipe, outputs.cols(), 2);
  for (Eigen::Index row = 0; row < outputs.rows(); ++row) {
    const auto spectrum = static_cast<Spectrum>(row / std::ssize(nodes));
    const bool high = spectrum <= Spectrum::EE && nodes[row % nodes.size()] >= kFirstHighMultipole;
    blocks[high ? 0 : spectrum == Spectrum::EE || spectrum == Spectrum::TE ? 1 : 2].rows.push_back(row);
  }
  Eigen::MatrixXd whitened = whiten(outputs, nodes);
  auto logarithms = outputs.middleRows(emulator.first_log_row(), Emulator::kLogRows);
  logarithms = logarithms.array().log();
  whitened.middleRows(emulator.first_log_row(), Emulator::kLogRows) = logarithms / 0.3;  // about cosmic variance
  return {blocks, outputs, whitened};
}

Targets tensor_targets(const Recipe& recipe, const std::vector<int>& nodes, const std::vector<TrainingRun>& runs) {
  Eigen::MatrixXd samples(kSpectrumCount * nodes.size(), runs.size());
  for (Eigen::Index i = 0; const TrainingRun& run : runs) samples.col(i++) = run.samples;
  const Eigen::MatrixXd outputs = encode_tensors(samples);
  Eigen::MatrixXd whitened = outputs;
  std::vector<Block> blocks = make_blocks(recipe, runs.size(), 1);
  for (Eigen::Index row = 0; row < outputs.rows(); ++row) {
    const auto spectrum = static_cast<Spectrum>(row / std::ssize(nodes));
    const double l = nodes[row % nodes.size()];
    blocks[spectrum == Spectrum::TT || l >= kFirstHighMultipole ? 0 : 1].rows.push_back(row);
    const double modes = l * std::clamp(l / 16, 1.0, 10.0);
    whitened.row(row) *= (spectrum == Spectrum::BB ? 1 : 0.2) * std::sqrt(modes) / (1 + std::pow(l / 120, 3));
  }
  return {blocks, outputs, whitened};
}

}  // namespace cosmobelt
