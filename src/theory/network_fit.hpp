// Least-squares fitting of a Network in LibTorch: it trains emulators and distils studies.
#pragma once

#include <memory>

#include "theory/network.hpp"

namespace cosmobelt {

struct Penalties {
  double output;  ///< on the squared weights of the units, against the mean squared error
  double hidden;  ///< likewise for the hidden layer, with inputs scaled to unit variance
};

/// Variable projection: the output layer is solved exactly at every step, and Levenberg-Marquardt
/// moves the hidden layer (Golub and Pereyra, with Kaufman's Jacobian).
class NetworkFitter {
 public:
  /// One column a sample. Targets are whitened already; `weights` multiply each sample's error.
  NetworkFitter(const Eigen::MatrixXd& inputs, const Eigen::MatrixXd& targets, const Eigen::VectorXd& weights,
                Penalties penalties, Device device = Device::cpu);
  NetworkFitter(const NetworkFitter&) = delete;
  NetworkFitter& operator=(const NetworkFitter&) = delete;
  ~NetworkFitter();

  /// Takes the hidden layer of another fit.
  void start_from(const Eigen::MatrixXd& hidden);

  /// Adds seeded random units up to this width.
  void widen(int width);

  /// Stops early at `goal`, or once progress stalls. Returns the weighted mean squared error.
  double improve(int iterations, double goal);

  /// The hidden layer as it stands, with the output layer solved for any targets on the same samples.
  [[nodiscard]] Network network(const Eigen::MatrixXd& targets) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct Directions {
  Eigen::MatrixXd basis;     ///< orthonormal columns, each with its largest entry positive
  Eigen::VectorXd leftover;  ///< entry k: the samples' summed squares outside the first k columns
};

/// The leading principal directions of the columns, about the origin.
Directions principal_directions(const Eigen::MatrixXd& samples, Eigen::Index count);

}  // namespace cosmobelt
