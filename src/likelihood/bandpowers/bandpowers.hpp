// Gaussian bandpowers: weighted sums of D_l, with a covariance.
#pragma once

#include "likelihood/term.hpp"

namespace cosmobelt {

struct Band {
  Spectrum spectrum;
  int l_min;
  Eigen::VectorXd weights;  ///< of D_l, from l_min up

  /// The plain mean over l_min..l_max.
  static Band flat(Spectrum spectrum, int l_min, int l_max) {
    return {spectrum, l_min, Eigen::VectorXd::Constant(l_max - l_min + 1, 1.0 / (l_max - l_min + 1))};
  }
  [[nodiscard]] int l_max() const { return l_min + static_cast<int>(weights.size()) - 1; }
};

constexpr Eigen::Index kMaxBands = 5000;

struct Bandpowers {
  std::vector<Band> bands;
  Eigen::VectorXd values;
  Eigen::MatrixXd root;     ///< lower Cholesky factor of the covariance
  bool calibrated = false;  ///< the theory is divided by A_planck^2
};

/// One row a band, one column a model.
Eigen::MatrixXd bin_spectra(const std::vector<Band>& bands, const Spectra& spectra);

/// One band for each column after the first, which holds consecutive multipoles. Trailing zeros are dropped.
std::vector<Band> window_bands(const fs::path& file, const Eigen::MatrixXd& table, Spectrum spectrum);

int highest_multipole(const std::vector<Band>& bands);

/// Completes the description from the bandpowers.
std::unique_ptr<const Term> make_bandpower_term(Term::Description description, Bandpowers bandpowers);

}  // namespace cosmobelt
