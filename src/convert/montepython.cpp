#include "convert/montepython.hpp"

#include <fmt/ranges.h>

#include <set>
#include <sstream>

#include "convert/new_files.hpp"
#include "io/text.hpp"
#include "likelihood/user_files.hpp"

namespace cosmobelt {
namespace {

using Names = std::vector<std::string>;

/// The comment that has one name a column, some of them known if there is a choice.
Names read_names(const fs::path& file, std::string content, Eigen::Index columns) {
  std::ranges::replace(content, '\r', '\n');
  std::set<Names> headers;
  std::istringstream lines(content);
  for (std::string line; std::getline(lines, line);) {
    if (!line.contains('#')) continue;
    line.erase(0, line.find('#'));
    std::ranges::replace_if(line, [](char c) { return std::string_view("#,;\"").contains(c); }, ' ');
    std::istringstream words(line);
    const Names names{std::istream_iterator<std::string>(words), {}};
    if (std::ssize(names) == columns) headers.insert(names);
  }
  const auto is_known = [](const std::string& name) { return find_param_by_label(name).has_value(); };
  if (headers.size() > 1) {
    std::erase_if(headers, [&](const Names& names) { return std::ranges::none_of(names, is_known); });
  }
  if (headers.size() != 1) {
    throw InputError("{}: needs one comment that names its {} columns, as in `# omega_b, omega_cdm`", file.string(),
                     columns);
  }
  Names names;
  for (const std::string& given : *headers.begin()) {
    const std::string name = is_known(given) ? name_of(*find_param(given)) : given;
    if (std::ranges::contains(names, name)) throw InputError("{}: names {:.60} twice; keep one", file.string(), name);
    names.push_back(name);
  }
  return names;
}

NamedTable read_table(const fs::path& file) {
  const std::string content = read_file(file, 16U << 20U);
  Eigen::MatrixXd values = parse_table(file, content);
  return {read_names(file, content, values.cols()), std::move(values)};
}

std::string their_name(const std::string& name) {
  static const std::map<std::string, std::string> names = {{"theta_s_100", "100*theta_s"},
                                                           {"ln_A_s_1e10", "ln10^{10}A_s"},
                                                           {"mnu", "M_tot"},
                                                           {"w0", "w0_fld"},
                                                           {"wa", "wa_fld"},
                                                           {"N_eff", "Neff"},
                                                           {"r_d", "rs_d"}};
  return names.contains(name) ? names.at(name) : name;
}

std::string header_of(const Json& by_name) {
  Names names;
  for (const auto& [name, value] : by_name.items()) {
    if (name.find_first_of("#,; \t\r\n") != std::string::npos) {
      throw InputError("MontePython cannot read the name '{:.60}'; rename that parameter", name);
    }
    names.push_back(their_name(name));
  }
  return fmt::format("# {:>16}\n", fmt::join(names, ", "));
}

std::string row_of(const Json& values) {
  std::string text;
  for (const Json& value : values) text += fmt::format("{}{: .12e}", text.empty() ? "" : "\t", value.get<double>());
  return text + '\n';
}

}  // namespace

NamedTable read_bestfit(const fs::path& file) {
  NamedTable table = read_table(file);
  if (table.values.rows() != 1) {
    throw InputError("{}: has {} rows; a best fit is one", file.string(), table.values.rows());
  }
  const auto baryons = std::ranges::find(table.names, "omega_b");
  if (baryons != table.names.end() && table.values(baryons - table.names.begin()) > 0.5) {
    throw InputError("{}: its omega_b is scaled, as in a chain; multiply each value by its scale in the .param file",
                     file.string());
  }
  return table;
}

NamedTable read_covmat(const fs::path& file) {
  NamedTable table = read_table(file);
  const Eigen::MatrixXd& matrix = table.values;
  if (matrix.rows() != matrix.cols()) {
    throw InputError("{}: has {} rows for {} parameters; restore the file", file.string(), matrix.rows(),
                     matrix.cols());
  }
  constexpr double kPrintedDigits = 1e-4;
  const Eigen::ArrayXXd most = (matrix.diagonal() * matrix.diagonal().transpose()).array().sqrt();
  if (matrix.diagonal().minCoeff() < 0 || (matrix.array().abs() > (1 + kPrintedDigits) * most).any() ||
      ((matrix - matrix.transpose()).array().abs() > kPrintedDigits * most).any()) {
    throw InputError("{}: is no covariance: it is not symmetric, or a variance or a correlation is impossible",
                     file.string());
  }
  return table;
}

std::vector<fs::path> export_montepython(const Json& summary, const fs::path& stem) {
  if (!summary.contains("best_fit")) {
    throw InputError("the result of `{}` holds no best fit; run `fit`", summary.at("command").get<std::string>());
  }
  const Json& fit = summary["best_fit"];
  std::map<fs::path, std::string> contents = {
      {stem.string() + ".bestfit", header_of(fit["params"]) + row_of(fit["params"])}};
  Json constrained = Json::object();  // an unconstrained parameter has null entries, and is left out
  for (const Json errors = fit.value("errors", Json::object()); const auto& [name, error] : errors.items()) {
    if (!error.is_null()) constrained[name] = error;
  }
  if (!constrained.empty()) {
    std::string& text = contents[stem.string() + ".covmat"] = header_of(constrained);
    for (const Json& row : fit["covariance"]) {
      Json numbers = Json::array();
      std::ranges::copy_if(row, std::back_inserter(numbers), [](const Json& value) { return !value.is_null(); });
      if (!numbers.empty()) text += row_of(numbers);
    }
  }
  write_new_files(contents);
  std::vector<fs::path> files;
  files.reserve(contents.size());
  for (const auto& [file, content] : contents) files.push_back(file);
  return files;
}

}  // namespace cosmobelt
