// Tensor modes. They have an emulator of their own, and add to the lensed scalar spectra.
#pragma once

#include "theory/emulator.hpp"

namespace cosmobelt {

/// Above this multipole they count as zero: at r = 0.5 they are under 1% of lensed BB.
constexpr int kHighestTensorMultipole = 1000;

/// What multiplies the spectra of ClassModel::tensors_only().
inline double tensor_amplitude(const Point& point) { return point[Param::r] * std::exp(point[Param::ln_A_s_1e10]); }

/// From spectra at the nodes to the network's outputs: encode_spectra of all but PP.
Eigen::MatrixXd encode_tensors(const Eigen::MatrixXd& samples);

/// A tensor emulator's spectra at its nodes, one column a point. The points need their h.
Eigen::MatrixXd tensor_samples(const Emulator& tensors, const DeviceNetwork& network, std::span<const Point> points);

}  // namespace cosmobelt
