// Tests a model against the derived parameters that another program stored with a point.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "theory/parameters.hpp"

namespace cosmobelt {

/// For each of `derived` that the emulator contradicts at `inputs`, a phrase such as "H0 = 66.81, not 67.32". Empty
/// (nullopt) if `inputs` determine none of them, or lie outside the emulator's domain.
std::optional<std::vector<std::string>> list_derived_mismatches(const std::string& emulator,
                                                                const std::map<Param, double>& inputs,
                                                                const std::map<Param, double>& derived);

}  // namespace cosmobelt
