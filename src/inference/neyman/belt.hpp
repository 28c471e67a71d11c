// The Neyman construction with t.
#pragma once

#include "inference/neyman/toy_curve.hpp"

namespace cosmobelt {

/// By tested value.
using Belt = std::map<double, Distribution>;

/// Critical values are interpolated between the belt's points; the observed t is refitted.
ToyCriterion make_neyman_criterion(const Belt& belt, Profile& profile, const std::vector<double>& levels,
                                   std::size_t level_index);

}  // namespace cosmobelt
