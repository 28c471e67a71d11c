// The local minima of chi2 that a posterior may have weight at.
#pragma once

#include "fit/global_fit.hpp"

namespace cosmobelt {

/// The most modes that chains are run for.
constexpr std::size_t kMaxModes = 64;

/// Minima with a barrier between each pair, the deepest first, within 50 in chi2 of it. They are found among `known`
/// points, by descents from them, and by batches of descents from all over the box until a batch finds no new one.
std::vector<Minimum> find_modes(const GlobalFitter& fitter, const std::vector<Minimum>& known, int threads);

}  // namespace cosmobelt
