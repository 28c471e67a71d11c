// A trained stand-in for CLASS.
#pragma once

#include <span>

#include "theory/axis.hpp"
#include "theory/class_runner.hpp"
#include "theory/network.hpp"

namespace cosmobelt {

struct Emulator {
  static constexpr Format kFormat{"cosmobelt emulator", 1};
  static constexpr const char* kFileName = "emulator.cbor";
  static constexpr double kRecombination = 1090;  ///< a round redshift for it

  ClassModel class_model;
  std::string class_version;

  /// The trained box, which is also the network's inputs. Cosmological parameters that it
  /// lacks have their standard values.
  Domain domain;

  /// Over a wide box, h can reach values at which there are no runs. The trained region ends here too.
  Axis hubble{Param::h, 0, 100};
  [[nodiscard]] bool limits_h() const { return hubble.lower > 0; }

  /// If there are any, the share of dark energy at these redshifts replaces w0 and wa as inputs.
  /// Spectra depend on it far more simply: for the same runs, the error is twenty times smaller.
  std::vector<double> dark_energy_redshifts;

  std::vector<int> nodes;

  /// Gives the spectra at the nodes over amplitude(point), and last ln sigma8 - ln_A_s_1e10 / 2.
  /// Rows from first_log_row() on give logarithms, kLogRows of them. For tensors, see encode_tensors.
  Network network;

  /// EE at l = 2..29, which varies a hundredfold with tau.
  static constexpr Eigen::Index kLogRows = 28;
  [[nodiscard]] Eigen::Index first_log_row() const { return static_cast<int>(Spectrum::EE) * std::ssize(nodes); }

  /// z_rec and z_drag = epochs * epoch_terms(point).
  Eigen::MatrixXd epochs;

  /// For a model whose background is not the built-in one. It gives the logarithms of h, Omega_m and r_d over the
  /// built-in values, and then the point's `departure`.
  std::optional<Network> expansion;

  /// The emulator of tensor modes that a study with r attaches. It is stored apart.
  std::shared_ptr<const Emulator> tensors;

  /// What this emulator and its tensors cover together.
  [[nodiscard]] Domain joint_domain() const;

  /// With dark_energy_redshifts, the points need their h.
  [[nodiscard]] Eigen::MatrixXd inputs(std::span<const Point> points) const;

  [[nodiscard]] Eigen::MatrixXd expansion_inputs(std::span<const Point> points) const;

  /// Monomials up to third order in what recombination depends on. If the point has its h, early
  /// dark energy counts as the dark matter that would give the same expansion rate then.
  [[nodiscard]] Eigen::VectorXd epoch_terms(const Point& point) const;

  /// Fills h, Omega_m, r_d and the departure from theta_s_100.
  void derive_background(Point& point) const { derive_backgrounds({&point, 1}); }

  /// The same for a batch. Points whose expansion history is that of the last one copy from it.
  void derive_backgrounds(std::span<Point> points) const;

  /// The built-in model's h, without `expansion`. Returns z_drag.
  double solve_for_h(Point& point) const;

  /// Whether the derived background is one that the runs cover.
  [[nodiscard]] bool covers_expansion(const Point& point) const;

  static double amplitude(const Point& point) { return std::exp(point[Param::ln_A_s_damped]); }

  void save(const fs::path& file) const;
  static Emulator load(const fs::path& file);
};

/// Beside an emulator, it tells how that was made and how accurate it is.
constexpr const char* kCardFile = "card.json";

/// Empty if the folder has no card that can be read.
Json read_card(const fs::path& folder);

Json class_model_to_json(const ClassModel& model);
ClassModel class_model_from_json(const Json& stored);
std::vector<int> nodes_from_json(const Json& stored);

}  // namespace cosmobelt
