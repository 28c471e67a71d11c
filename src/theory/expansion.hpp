// The expansion history at redshifts that a caller chooses.
#pragma once

#include <Eigen/Core>

#include "io/error.hpp"
#include "theory/background.hpp"

namespace cosmobelt {

inline void require_redshifts(const Eigen::VectorXd& redshifts) {
  constexpr double kHighest = 2000;
  for (const double z : redshifts) {
    if (!(z >= 0 && z <= kHighest)) throw InputError("z = {}: give redshifts from 0 to {}", z, kHighest);
  }
}

/// H in km/s/Mpc at each redshift, and then the transverse comoving distance in Mpc at each.
inline Eigen::VectorXd expansion_at(const Eigen::VectorXd& redshifts, const Point& point, const Neutrinos& neutrinos) {
  const Background background(point, neutrinos);
  Eigen::VectorXd values(2 * redshifts.size());
  for (Eigen::Index i = 0; i < redshifts.size(); ++i) {
    values[i] = background.hubble(redshifts[i]);
    values[redshifts.size() + i] = redshifts[i] == 0 ? 0 : background.comoving_distance(redshifts[i]);
  }
  return values;
}

}  // namespace cosmobelt
