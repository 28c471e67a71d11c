// The one network shape that emulators and compiled studies share, and its batched forward pass in LibTorch.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>

#include "io/document.hpp"

namespace cosmobelt {

/// outputs = output [1, x, u], with u = a / sqrt(1 + a^2) and a = hidden [1, x]. This activation
/// needs no exponential, so every backend computes the same function to rounding.
struct Network {
  Eigen::MatrixXd hidden;
  Eigen::MatrixXd output;

  [[nodiscard]] Eigen::Index inputs() const { return hidden.cols() - 1; }
  /// Its layers fit together, and hold finite numbers.
  [[nodiscard]] bool is_sound() const {
    return inputs() >= 0 && output.cols() == hidden.cols() + hidden.rows() && hidden.allFinite() && output.allFinite();
  }

  [[nodiscard]] Json to_json() const {
    return {{"hidden", matrix_to_json(hidden)}, {"output", matrix_to_json(output)}};
  }
  static Network from_json(const Json& stored) {
    return {matrix_from_json(stored.at("hidden")), matrix_from_json(stored.at("output"))};
  }
};

enum class Device : std::uint8_t { cpu, cuda };

/// Whether this LibTorch was built for CUDA and sees a GPU.
bool torch_has_cuda();

/// a b in LibTorch's BLAS, which uses the processor's widest instructions. Worth it from about 1e5 products.
Eigen::MatrixXd blas_product(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b);

/// A network resident on a device, in double precision. On a GPU its products run in cuBLAS.
class DeviceNetwork {
 public:
  DeviceNetwork(const Network& network, Device device);

  /// One column a sample.
  [[nodiscard]] Eigen::MatrixXd operator()(const Eigen::MatrixXd& inputs) const;

 private:
  struct Weights;
  std::shared_ptr<const Weights> weights_;
};

}  // namespace cosmobelt
