#include "report/fit_report.hpp"

#include <fmt/ranges.h>

namespace cosmobelt {
namespace {

std::string format_p_value(const Json& row, bool with_error) {
  const double p_value = row["p_value"];
  if (row.value("is_upper_bound", false)) return fmt::format("p < {:.3g}", p_value);
  return fmt::format("p = {:.3g}{}", p_value, with_error ? fmt::format(" +- {:.1g}", row["error"].get<double>()) : "");
}

}  // namespace

std::string join_active_bounds(const Json& entry, const std::string& key) {
  return fmt::format("{}", fmt::join(entry.value(key, std::vector<std::string>()), ", "));
}

std::string format_active_bounds(const Json& entry, const std::string& key) {
  const std::string names = join_active_bounds(entry, key);
  return names.empty() ? "" : fmt::format(" (on a bound of {})", names);
}

std::string format_fit(const Json& fit) {
  std::string text = fmt::format("chi2 = {:.4f}\n", fit["chi2"].get<double>());
  for (const auto& [name, chi2] : fit["chi2_terms"].items()) {
    text += fmt::format("  {:<44} {:10.4f}\n", name, chi2.get<double>());
  }
  text += '\n';
  const Json active_bounds = fit.value("active_bounds", Json::array());
  for (const auto& [name, value] : fit["params"].items()) {
    text += fmt::format("  {:<14} {:.6g}", name, value.get<double>());
    if (std::ranges::contains(active_bounds, Json(name))) {
      text += fit.contains("errors") ? " (on its bound; the other errors hold it there)" : " (on its bound)";
    } else if (fit.contains("errors") && fit["errors"].contains(name)) {
      const Json& error = fit["errors"][name];
      text += error.is_null() ? " (unconstrained)" : fmt::format(" +- {:.3g}", error.get<double>());
    }
    text += '\n';
  }
  return text;
}

std::string format_goodness_of_fit(const Json& goodness) {
  std::string text = fmt::format("Goodness of fit: {} for {} data points\n", format_p_value(goodness, true),
                                 goodness["data_points"].dump());
  for (const auto& [name, term] : goodness["terms"].items()) {
    if (goodness["terms"].size() > 1) text += fmt::format("  {:<44} {}\n", name, format_p_value(term, false));
  }
  return text;
}

}  // namespace cosmobelt
