#include "theory/tensors.hpp"

namespace cosmobelt {

Eigen::MatrixXd encode_tensors(const Eigen::MatrixXd& samples) {
  const Eigen::Index nodes = samples.rows() / kSpectrumCount;
  return encode_spectra(samples.topRows(4 * nodes), nodes);
}

Eigen::MatrixXd tensor_samples(const Emulator& tensors, const DeviceNetwork& network, std::span<const Point> points) {
  const Eigen::MatrixXd outputs = network(tensors.inputs(points));
  const Eigen::Index nodes = std::ssize(tensors.nodes);
  Eigen::MatrixXd samples = Eigen::MatrixXd::Zero(kSpectrumCount * nodes, outputs.cols());
  samples.topRows(4 * nodes) = decode_spectra(outputs.topRows(4 * nodes), nodes);
  for (Eigen::Index i = 0; i < samples.cols(); ++i) samples.col(i) *= tensor_amplitude(points[i]);
  return samples;
}

}  // namespace cosmobelt
