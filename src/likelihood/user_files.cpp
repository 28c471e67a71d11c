#include "likelihood/user_files.hpp"

#include "io/text.hpp"
#include "likelihood/covariance.hpp"

namespace cosmobelt {

Column make_sigma_column() { return {{"sigma", "error", "err", "uncertainty", "std", "dy"}, Column::Kind::optional}; }

std::optional<Param> find_param_by_label(std::string_view label) {
  return label.size() == 1 && label != lower_case(label) ? std::nullopt : find_param(label);
}

std::pair<fs::path, std::string> UserFiles::read(const std::string& key) {
  const fs::path file = entry_.at(key).path();
  settings[key] = fs::absolute(file).lexically_normal().string();
  return {file, context_.read(entry_.at(key), file)};
}

Eigen::MatrixXd UserFiles::error_root(const RowLabels& rows, const std::vector<double>& sigmas) {
  const fs::path& values_file = rows.file;
  const Eigen::Index size = std::ssize(rows.labels);
  const Eigen::Map<const Eigen::ArrayXd> errors(sigmas.data(), std::ssize(sigmas));
  if (entry_.find("covariance") == nullptr) {
    if (sigmas.empty()) entry_.fail("the values have no errors; add a column named sigma, or a `covariance` file");
    return errors.matrix().asDiagonal();
  }
  const auto [file, text] = read("covariance");
  Eigen::MatrixXd covariance = parse_table(file, text);
  if (covariance.rows() != size || covariance.cols() != size) {
    throw InputError("{}: is {} x {}, but {} has {} rows; make them match, or restore the file that is cut off",
                     file.string(), covariance.rows(), covariance.cols(), values_file.string(), size);
  }
  const std::vector<Eigen::Index> order = match_matrix_header(file, text, rows);
  covariance = covariance(order, order).eval();
  if (!sigmas.empty() && ((covariance.diagonal().array().sqrt() - errors).abs() > 0.05 * errors).any()) {
    throw InputError(
        "{}: its diagonal disagrees with the sigma column of {}; check the units and the order, or drop that column",
        file.string(), values_file.string());
  }
  return covariance_root(covariance, file.string());
}

}  // namespace cosmobelt
