// The comment that names the columns of a covariance, or of window functions.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/files.hpp"

namespace cosmobelt {

/// The rows of a table of values, each of which has one column in the matrix.
struct RowLabels {
  fs::path file;
  std::vector<std::string> labels;
  std::function<std::optional<std::string>(std::string_view)> find_label;  ///< resolves aliases; empty if unknown
};

/// For each row, the index of its column in the matrix: as the header in `content` says, or in sequence without one.
/// Throws an InputError for a header that cannot be matched. If `leading_names` is not empty, the matrix has one more
/// column at its left, which has one of these names and is not counted.
std::vector<Eigen::Index> match_matrix_header(const fs::path& file, std::string_view content, const RowLabels& rows,
                                              const std::vector<std::string>& leading_names = {});

/// Throws an InputError if a comment lists `expected_names` in another order. `key` is the setting that gives them.
void check_header_order(const fs::path& file, std::string_view content, const std::vector<std::string>& expected_names,
                        const std::string& key);

}  // namespace cosmobelt
