// The three neutrino masses of the normal and inverted orderings.
#pragma once

#include <array>
#include <string>

namespace cosmobelt {

/// A ClassModel setting, `normal` or `inverted`. Without it the massive species have equal masses.
constexpr const char* kOrderingKey = "neutrino_ordering";

/// The sum of the masses in eV if the lightest neutrino is massless.
double get_minimum_mass_sum(const std::string& ordering);

/// The masses in eV, in ascending order. Throws InputError if `mass_sum` is below the ordering's minimum.
std::array<double, 3> compute_neutrino_masses(const std::string& ordering, double mass_sum);

}  // namespace cosmobelt
