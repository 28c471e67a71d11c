// The full-sky likelihood with f_sky: chi2 = sum of modes [tr(C^-1 D) + ln(det C / det D) - n], for the signal plus
// noise C and the data D. Mocks are Wishart draws with as many modes.
#pragma once

#include "likelihood/bandpowers/bandpowers.hpp"
#include "likelihood/term_context.hpp"

namespace cosmobelt {

/// TT, TE and EE as T's variance, E's regression on T, and E's variance given T. In these, both chi2 and a Wishart draw
/// fall into three independent parts (Bartlett).
struct Regression {
  explicit Regression(const Eigen::Vector3d& c) : t(c[0]), slope(c[1] / c[0]), e(c[2] - slope * c[1]) {}
  double t;
  double slope;
  double e;
};

/// Completes the description. Only the share `residual_lensing` of the scalars' BB remains.
std::unique_ptr<const Term> make_full_sky_term(Term::Description description, std::vector<SkyBin> bins,
                                               std::vector<Band> bands, const Spectra& noise, double residual_lensing,
                                               const TrueSky& truth);

}  // namespace cosmobelt
