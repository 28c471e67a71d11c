// The expansion history of a flat universe with massive neutrinos and w0-wa dark energy.
//
// Any other model is given by its point's `departure`: at each redshift node, the logarithm of its H over the one that
// is built in, for the same h; and then likewise of its transverse comoving distance.
#pragma once

#include <functional>

#include "theory/parameters.hpp"

namespace cosmobelt {

/// `massive` species share mnu equally; `massless` is CLASS's N_ur at the standard N_eff.
struct Neutrinos {
  int massive;
  double massless;

  struct State {
    double temperature;  ///< of the massive species, over the photons'
    double mass;         ///< of each, in eV
    double massless;
  };

  /// N_eff scales the temperature of all species, and the mass so that the density today stays that of mnu.
  [[nodiscard]] State at(const Point& point) const;
};

constexpr double kLightKmPerSecond = 299792.458;

/// Distances are in Mpc and H in km/s/Mpc. Uses CLASS's constants, so the two agree to its tolerance.
class Background {
 public:
  /// Takes h from the point.
  Background(const Point& point, const Neutrinos& neutrinos);

  /// Finds the h at which the sound horizon at z_rec subtends the point's theta_s_100.
  static Background from_theta(const Point& point, const Neutrinos& neutrinos, double z_rec);

  [[nodiscard]] double h() const;
  [[nodiscard]] double hubble(double z) const;
  [[nodiscard]] double comoving_distance(double z) const;
  [[nodiscard]] bool departs() const { return static_cast<bool>(hubble_departure_); }

  /// The `departure` of a model that has these H and distances at the redshift nodes.
  [[nodiscard]] std::vector<double> departure_of(const std::vector<double>& rates,
                                                 const std::vector<double>& distances) const;

  /// These four know only the built-in model.
  [[nodiscard]] double sound_horizon(double z) const;
  [[nodiscard]] double theta_s_100(double z_rec) const;

  [[nodiscard]] double dark_energy_fraction(double z) const;

  /// Counts the non-relativistic part of the neutrinos, as CLASS does.
  [[nodiscard]] double matter_fraction() const;

 private:
  Background(const Point& point, int massive, const Neutrinos::State& neutrinos);

  /// Densities times a^4, in units of the critical density for h = 1.
  [[nodiscard]] double without_dark_energy(double a) const;
  [[nodiscard]] double dark_energy_shape(double a) const;
  [[nodiscard]] double total(double a) const;

  double omega_b_;
  double omega_cdm_;
  double omega_radiation_;
  double omega_neutrino_unit_;
  double mass_over_temperature_;
  double w0_;
  double wa_;
  double omega_dark_energy_;
  std::function<double(double)> hubble_departure_;
  std::function<double(double)> distance_departure_;
};

}  // namespace cosmobelt
