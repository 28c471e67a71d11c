// MontePython's .bestfit and .covmat: a comment that names the parameters, and one row of values or a square matrix.
//
// Both hold true values. The scale factors of a .param file, as in 100 omega_b, are already taken out.
#pragma once

#include "io/document.hpp"

namespace cosmobelt {

/// Built-in parameters have our names, and the others those of the file.
struct NamedTable {
  std::vector<std::string> names;
  Eigen::MatrixXd values;
};

NamedTable read_bestfit(const fs::path& file);

/// Cobaya's and CosmoMC's are read too. With derived parameters in it, the matrix may be singular.
NamedTable read_covmat(const fs::path& file);

/// Writes STEM.bestfit and, for the summary of `fit`, STEM.covmat. Returns their paths.
std::vector<fs::path> export_montepython(const Json& summary, const fs::path& stem);

}  // namespace cosmobelt
