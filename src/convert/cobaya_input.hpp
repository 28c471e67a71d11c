// The parts of reading Cobaya's input.
#pragma once

#include <optional>

#include "convert/draft.hpp"

namespace cosmobelt {

using CobayaEntries = std::vector<std::pair<std::string, YAML::Node>>;

/// Of a mapping, in the file's order. Unlike in a study, letter case tells keys apart: Omega_b is not omega_b.
CobayaEntries cobaya_entries(const fs::path& file, const YAML::Node& block);

/// Chooses the emulator and fills in `params`.
void convert_model(const fs::path& file, const YAML::Node& theory_block, const YAML::Node& params_block,
                   const YAML::Node& prior_block, Draft& draft);

}  // namespace cosmobelt
