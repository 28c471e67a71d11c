// Studies from the files of Cobaya and MontePython.
#pragma once

#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

struct Conversion {
  fs::path study;
  std::vector<std::string> notes;  ///< what was not carried over as it was; they head the study file too
};

/// `files` is Cobaya's input, a .bestfit, or a .bestfit and its .covmat. An empty `output` gives NAME_study.yaml.
Conversion convert_to_study(const std::vector<fs::path>& files, fs::path output);

std::string format_conversion(const Conversion& conversion);

}  // namespace cosmobelt
