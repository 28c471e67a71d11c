// Jointly Gaussian measurements of distances and parameters: most BAO, calibrations, a measured tau.
#pragma once

#include <variant>

#include "likelihood/term_context.hpp"

namespace cosmobelt {

/// As Cobaya's BAO files label them. Distances are in Mpc and H in km/s/Mpc; rs is r_d.
enum class Distance : std::uint8_t {
  DM_over_rs,
  DH_over_rs,
  DV_over_rs,
  DA_over_rs,
  rs_over_DV,
  bao_Hz_rs,
  F_AP,
  DM,
  DL,
  Hz
};

double distance_at(Distance kind, double z, const Background& background, double r_d);

struct Observable {
  std::variant<Param, Distance> kind;
  double z = 0;
};

struct GaussianData {
  std::vector<Observable> observables;
  std::vector<double> values;
  std::vector<double> sigmas;  ///< empty where a covariance comes separately
  double r_d_unit = 1;         ///< the data's "rs" is r_d over this
};

/// Rows of z, value, optionally sigma, and a label: a Distance, or a parameter, for which z is ignored.
GaussianData parse_gaussian_data(const fs::path& file, const std::string& content);

/// Completes the description from the data. `root` is the Cholesky factor of their covariance.
std::unique_ptr<const Term> make_gaussian_term(Term::Description description, GaussianData data, Eigen::MatrixXd root,
                                               const Neutrinos& neutrinos);

constexpr const char* kUserData = "gaussian_data";
std::unique_ptr<const Term> load_user_data(const Setting& entry, TermContext& context);

}  // namespace cosmobelt
