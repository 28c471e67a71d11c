// Spectra and derived parameters for a batch of points, from the emulator or from CLASS.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "theory/emulator.hpp"

namespace cosmobelt {

/// A linear map from spectra to what the likelihoods need of them, such as whitened bandpowers.
using Projection = std::function<Eigen::MatrixXd(const Spectra&)>;

class Theory {
 public:
  Theory() = default;
  Theory(const Theory&) = delete;
  Theory& operator=(const Theory&) = delete;
  virtual ~Theory() = default;

  /// The projected spectra, one column a point. With `derive`, fills the points' derived parameters.
  virtual Eigen::MatrixXd predict(std::span<Point> points, bool derive) const = 0;
};

/// The projection is folded into the network's last layer once, so a point costs one short product.
class EmulatedTheory : public Theory {
 public:
  /// Large batches go to `device`.
  EmulatedTheory(const Emulator& emulator, const Projection& projection, Device device);

  Eigen::MatrixXd predict(std::span<Point> points, bool derive) const override;
  [[nodiscard]] const Network& folded() const { return folded_; }

 private:
  const Emulator& emulator_;
  Eigen::MatrixXd log_projection_;  ///< what each logarithmic output adds to the projection
  bool uses_log_rows_;
  Network folded_;  ///< gives the projection of the other outputs, then the logarithmic ones, then sigma8
  DeviceNetwork on_host_;
  DeviceNetwork on_device_;

  struct Tensors {
    DeviceNetwork network;
    std::vector<Eigen::Index> used;  ///< the samples that the projection reads
    Eigen::MatrixXd projection;      ///< of those
  };
  std::optional<Tensors> tensors_;
};

/// For studies in which only tensors and nuisances vary: the rest is computed once, and tensors at a few tilts.
class FixedCosmology : public Theory {
 public:
  FixedCosmology(const Theory& theory, const Emulator& emulator, const Point& point);

  Eigen::MatrixXd predict(std::span<Point> points, bool derive) const override;

 private:
  static constexpr int kTilts = 12;

  Point point_;
  Axis tilt_{Param::n_t, -1, 1};
  Eigen::VectorXd scalars_;
  Eigen::MatrixXd tensors_;  ///< for r = 1, one column a tilt
};

/// CLASS at the emulator's settings, one run a point and one run a thread.
class ExactTheory : public Theory {
 public:
  ExactTheory(const Emulator& emulator, Projection projection, int threads)
      : emulator_(emulator), projection_(std::move(projection)), threads_(threads) {}

  Eigen::MatrixXd predict(std::span<Point> points, bool derive) const override;

  /// The processor time of its runs so far, whenever they were made.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  const Emulator& emulator_;
  Projection projection_;
  int threads_;
  mutable double seconds_ = 0;
};

/// Distances alone, in terms of Omega_m and h r_d: all that BAO and supernovae measure.
class BackgroundTheory : public Theory {
 public:
  static constexpr Neutrinos kNeutrinos{1, 2.0328};
  static const Domain& domain();

  Eigen::MatrixXd predict(std::span<Point> points, bool derive) const override;
};

/// The emulator's spectra at every multipole, with those of its tensors.
Spectra emulated_spectra(const Emulator& emulator, Point point);

}  // namespace cosmobelt
