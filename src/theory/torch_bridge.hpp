// Eigen matrices as LibTorch tensors. A column (one sample) becomes a row, which needs no copy.
#pragma once

#include <ATen/Parallel.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

#include <Eigen/Core>

namespace cosmobelt {

/// A view: the matrix must outlive it.
inline at::Tensor as_tensor(const Eigen::MatrixXd& matrix) {
  // The products here are small, and their rounding must not depend on the number of threads.
  thread_local const bool serial = (at::set_num_threads(1), true);
  static_cast<void>(serial);
  return at::from_blob(const_cast<double*>(matrix.data()), {matrix.cols(), matrix.rows()}, at::kDouble);
}

inline Eigen::MatrixXd as_matrix(const at::Tensor& tensor) {
  const at::Tensor host = tensor.to(at::kCPU).contiguous();
  return Eigen::Map<const Eigen::MatrixXd>(host.data_ptr<double>(), host.size(1), host.size(0));
}

inline at::Tensor with_ones(const at::Tensor& inputs) {
  return at::cat({inputs.new_ones({inputs.size(0), 1}), inputs}, 1);
}

/// [1, x, u] for each row [1, x].
inline at::Tensor network_features(const at::Tensor& affine_inputs, const at::Tensor& hidden) {
  const at::Tensor a = affine_inputs.mm(hidden);
  return at::cat({affine_inputs, a.mul(a.square().add(1).rsqrt())}, 1);
}

}  // namespace cosmobelt
