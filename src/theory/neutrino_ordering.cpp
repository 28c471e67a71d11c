#include "theory/neutrino_ordering.hpp"

#include <cmath>

#include "io/error.hpp"

namespace cosmobelt {
namespace {

std::array<double, 3> compute_masses_from_lightest(const std::string& ordering, double lightest) {
  // In eV^2, from NuFIT 6.0 (arXiv:2410.05380): m2^2 - m1^2, and the heaviest squared mass minus the lightest.
  constexpr double kSolarSplitting = 7.49e-5;
  constexpr double kNormalSplitting = 2.513e-3;
  constexpr double kInvertedSplitting = 2.484e-3;
  const auto add_splitting = [&](double splitting) { return std::sqrt(lightest * lightest + splitting); };
  if (ordering == "normal") return {lightest, add_splitting(kSolarSplitting), add_splitting(kNormalSplitting)};
  if (ordering != "inverted") throw InputError("{} is '{}'; give normal or inverted", kOrderingKey, ordering);
  return {lightest, add_splitting(kInvertedSplitting - kSolarSplitting), add_splitting(kInvertedSplitting)};
}

double compute_mass_sum(const std::string& ordering, double lightest) {
  const auto masses = compute_masses_from_lightest(ordering, lightest);
  return masses[0] + masses[1] + masses[2];
}

}  // namespace

double get_minimum_mass_sum(const std::string& ordering) { return compute_mass_sum(ordering, 0); }

std::array<double, 3> compute_neutrino_masses(const std::string& ordering, double mass_sum) {
  if (const double minimum = get_minimum_mass_sum(ordering); mass_sum < minimum) {
    throw InputError("mnu = {} eV is below {:.5f} eV, the minimum of the {} ordering", mass_sum, minimum, ordering);
  }
  double lower = 0;
  double upper = mass_sum / 3;
  for (int iteration = 0; iteration < 60; ++iteration) {  // bisection on the lightest mass
    const double middle = (lower + upper) / 2;
    (compute_mass_sum(ordering, middle) < mass_sum ? lower : upper) = middle;
  }
  return compute_masses_from_lightest(ordering, lower);
}

}  // namespace cosmobelt
