// Simulated TT, TE and EE bandpowers of a survey with white noise and Gaussian beams.
#pragma once
#include "likelihood/term_context.hpp"

namespace cosmobelt {

constexpr const char* kSimulatedBandpowers = "simulated_bandpowers";

struct Survey {
  std::vector<double> beam_arcmin;  ///< full width at half maximum, by channel
  std::vector<double> noise_t;      ///< uK arcmin
  std::vector<double> noise_p;
  double f_sky;

  /// The covariance of (TT, TE, EE) as D_l at one multipole, cosmic variance included.
  [[nodiscard]] Eigen::Matrix3d covariance(const Spectra& truth, int l) const;
};

std::unique_ptr<const Term> simulate_bandpowers(const Setting& entry, TermContext& context);

}  // namespace cosmobelt
