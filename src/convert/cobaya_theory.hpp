// Cobaya's `theory` block.
#pragma once

#include "convert/cobaya_params.hpp"

namespace cosmobelt {

struct CobayaTheory {
  enum class Code : std::uint8_t { none, camb, classy, emulator };

  Code code = Code::none;
  std::vector<CobayaParam> fixed_inputs;       ///< the numbers in `extra_args` that are not settings
  std::vector<YAML::Node> params_blocks;       ///< the theory's own `params`
  std::map<std::string, std::string> renames;  ///< from a name in `params` to the code's
};

/// Sets `draft.emulator` if the theory is an emulator, and adds what has no equivalent to `draft.unconverted`.
CobayaTheory read_cobaya_theory(const fs::path& file, const YAML::Node& block, Draft& draft);

}  // namespace cosmobelt
