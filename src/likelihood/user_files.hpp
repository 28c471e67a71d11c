// The files that a likelihood block of the user's own names.
#pragma once
#include "io/table.hpp"
#include "likelihood/matrix_header.hpp"
#include "likelihood/term_context.hpp"

namespace cosmobelt {

/// The optional column of 1 sigma errors.
Column make_sigma_column();

/// As find_param, but a single letter must be in lower case: in a file, R and H are other quantities than r and h.
std::optional<Param> find_param_by_label(std::string_view label);

class UserFiles {
 public:
  UserFiles(const Setting& entry, const std::string& type, TermContext& context)
      : settings({{"type", type}}), entry_(entry), context_(context) {}

  /// The path and the content of the file under this key.
  std::pair<fs::path, std::string> read(const std::string& key);

  /// The Cholesky factor of the `covariance` file, or else of the sigmas that the table of `rows` gave.
  Eigen::MatrixXd error_root(const RowLabels& rows, const std::vector<double>& sigmas);

  /// The resolved block, with the absolute path of each file read.
  Json settings;

 private:
  const Setting& entry_;
  TermContext& context_;
};

}  // namespace cosmobelt
