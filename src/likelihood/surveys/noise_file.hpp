// A CMB survey's noise curves from a table.
#pragma once

#include <set>

#include "io/files.hpp"
#include "theory/spectra.hpp"

namespace cosmobelt {

/// Fills `noise` from `l_min` to its l_max, from rows of l and the raw N_l of TT, EE, BB and the lensing potential. A
/// header may omit the columns that `fields` do not need. Returns whether it filled the lensing noise.
bool read_noise_file(const fs::path& file, std::string_view content, const std::set<Spectrum>& fields, int l_min,
                     Spectra& noise);

}  // namespace cosmobelt
