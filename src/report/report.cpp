#include "report/report.hpp"

#include <cmath>

#include "inference/neyman/distribution.hpp"
#include "report/accuracy_report.hpp"
#include "report/fit_report.hpp"
#include "report/posterior_report.hpp"
#include "report/region_report.hpp"

namespace cosmobelt {
namespace {

/// The decimals that show this many significant digits of a positive number.
int count_decimals(double number, int digits) {
  return std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(number))));
}

std::string format_end(const Json& piece, const std::string& side, int decimals) {
  const std::string kind = piece[side + "_kind"];
  const double error = piece[side + "_error"];
  if (error > 0) decimals = std::max(decimals, count_decimals(error, 1));
  std::string text = fmt::format("{:.{}f}", piece[side].get<double>(), decimals);
  if (error > 0) text += fmt::format(" +- {:.{}f}", error, decimals);
  if (kind == "bound") text += " (bound)";
  if (kind == "scan_limit") text += " (open: the scan ends)";
  if (kind == "emulator_edge") text += " (open: the emulator ends)";
  return text + format_active_bounds(piece, side + "_active_bounds");
}

/// One piece that no crossing ends, and that spans all that the model and the emulator allow.
bool is_unconstrained(const Json& pieces) {
  const auto is_outermost = [](const Json& kind) { return kind == "bound" || kind == "emulator_edge"; };
  return pieces.size() == 1 && is_outermost(pieces[0]["lower_kind"]) && is_outermost(pieces[0]["upper_kind"]);
}

bool is_unresolved(const Json& band, std::size_t index) {
  return band.contains("kinds") && band["kinds"][index] == "unresolved";
}

std::string format_intervals(const Json& summary) {
  const Json& rows = summary["profile"];
  const std::string param = rows[0]["at"].begin().key();
  const double span = rows.back()["at"][param].get<double>() - rows[0]["at"][param].get<double>();
  int decimals = span > 0 ? count_decimals(span, 4) : 4;
  for (const Json& interval : summary["intervals"]) {  // the scan may be far wider than the intervals
    for (const Json& piece : interval["pieces"]) {
      const double width = piece["upper"].get<double>() - piece["lower"].get<double>();
      if (width > 1e-6 * span && interval["method"] == "graphical") {
        decimals = std::max(decimals, count_decimals(width, 3));
      }
    }
  }
  const Json& best = summary["best_fit"];
  std::string text = fmt::format("Best fit: {} = {:.{}f}, chi2 = {:.3f}{}\n\n{:<19} {:<7} {}\n", param,
                                 best["params"][param].get<double>(), decimals, best["chi2"].get<double>(),
                                 format_active_bounds(best), "method", "level", param);
  for (const Json& interval : summary["intervals"]) {
    std::string pieces;
    for (const Json& piece : interval["pieces"]) {
      pieces += fmt::format("{}{} to {}", pieces.empty() ? "" : ", and ", format_end(piece, "lower", decimals),
                            format_end(piece, "upper", decimals));
    }
    if (is_unconstrained(interval["pieces"])) pieces += ": unconstrained";
    text += fmt::format("{:<19} {:<7} {}\n", interval["method"].get<std::string>(), interval["level"].get<double>(),
                        pieces.empty() ? "nothing within the scan" : pieces);
  }
  for (const Json& band : summary.value("expected_limits", Json::array())) {
    text += fmt::format("{:<19} {:<7}", "cls, expected", band["level"].get<double>());
    for (std::size_t i = 0; const Json& limit : band["limits"]) {
      text += is_unresolved(band, i++) ? " (unresolved)"
              : limit.is_null()        ? " (open)"
                                       : fmt::format(" {:.{}f}", limit.get<double>(), decimals);
    }
    text += " at -2 to +2 sigma\n";
  }
  return text;
}

std::string format_coverage(const Json& rows) {
  std::string text;
  for (const Json& row : rows) {
    text += fmt::format("    {:<19} {:<7} {:.4f} +- {:.4f}\n", row["method"].get<std::string>(),
                        row["level"].get<double>(), row["coverage"].get<double>(), row["error"].get<double>());
  }
  return text;
}

std::string format_diagnostics(const Json& summary) {
  std::string text;
  for (const Json& row : summary["diagnostics"]) {
    const Json& sigma = row["asimov"]["sigma"];
    text +=
        fmt::format("At {}: {}\n  estimate {:.5g} +- {:.3g}, skewness {:.2f}; Asimov sigma {}\n",
                    describe_point(row["at"]), row["verdict"].get<std::string>(), row["estimate"]["mean"].get<double>(),
                    row["estimate"]["sigma"].get<double>(), row["estimate"]["skewness"].get<double>(),
                    sigma.is_null() ? "undefined" : fmt::format("{:.3g}", sigma.get<double>()));
    text += fmt::format("  largest gap in probability from chi2 {:.4f}, from bounded chi2 {:.4f}\n",
                        row["distance_from"]["chi2"].get<double>(), row["distance_from"]["bounded_chi2"].get<double>());
    if (row.contains("alternative")) {
      text +=
          fmt::format("  testing {:.6g}: from non-central chi2 {:.4f}\n", row["alternative"]["tested"].get<double>(),
                      row["alternative"]["distance_from_noncentral_chi2"].get<double>());
    }
    if (!row["coverage"].empty()) text += "  coverage\n" + format_coverage(row["coverage"]);
  }
  return text;
}

std::string format_verdict(const std::string& verdict) {
  if (verdict == "graphical") return "Verdict: graphical. Wilks's theorem holds at these true points.\n";
  if (verdict == "boundary_corrected") {
    return "Verdict: boundary-corrected. A Gaussian with bounds describes t at these true points.\n";
  }
  return "Verdict: full construction needed. Neither formula describes t; run `neyman`.\n";
}

std::string format_significance(const Json& result) {
  const bool bound = result["is_upper_bound"];
  std::string text =
      fmt::format("{}: t = {:.3f}\n  Wilks       p = {:.3g}, {:.2f} sigma\n  toys        p {} {:.3g}",
                  describe_point(result["at"]), result["t"].get<double>(), result["wilks"]["p_value"].get<double>(),
                  result["wilks"]["sigma"].get<double>(), bound ? "<" : "=", result["p_value"].get<double>());
  text += bound ? fmt::format(", over {:.2f} sigma", result["sigma"].get<double>())
                : fmt::format(" +- {:.2g}, {:.3f} +- {:.3f} sigma", result["error"].get<double>(),
                              result["sigma"].get<double>(), result["sigma_error"].get<double>());
  if (result["method"] == "importance") {
    text += fmt::format(", from {:.0f} effective toys by importance sampling",
                        result["importance"]["effective_toys"].get<double>());
  }
  return text + "\nSigmas are two-sided.\n";
}

std::string format_forecast(const Json& forecast) {
  const auto cell = [](const Json& value) {
    return value.is_number() ? fmt::format(" {:>10.3g}", value.get<double>()) : fmt::format(" {:>10}", "-");
  };
  std::string text =
      fmt::format("{:<14} {:>10} {:>10} {:>10} {:>10}\n", "sigma of", "truth", "Fisher", "Asimov", "toys");
  for (const auto& [name, sigma] : forecast["fisher_sigma"].items()) {
    if (sigma.is_null()) {
      text += fmt::format("{:<14} {:>10.6g} unconstrained\n", name, forecast["truth"][name].get<double>());
      continue;
    }
    text += fmt::format("{:<14} {:>10.6g}{}{}{}\n", name, forecast["truth"][name].get<double>(), cell(sigma),
                        cell(forecast["asimov_sigma"].value(name, Json())), cell(forecast["toy_sigma"][name]));
  }
  for (const Json& band : forecast.value("expected_limits", Json::array())) {
    text += fmt::format("Upper limit at {:<7}", band["level"].get<double>());
    for (std::size_t i = 0; const Json& limit : band["limits"]) {
      text += is_unresolved(band, i++) ? " (unresolved)"
              : limit.is_null()        ? " -"
                                       : fmt::format(" {:.4g}", limit.get<double>());
    }
    text += " at -2 to +2 sigma\n";
  }
  if (forecast.contains("discovery") && forecast["discovery"].contains("chances")) {
    text += fmt::format("Chance of rejecting {:.6g}\n {:>10} {:>10} {:>10}\n",
                        forecast["discovery"]["null"].get<double>(), "truth", "at 3 sigma", "at 5 sigma");
    for (const Json& row : forecast["discovery"]["chances"]) {
      text += cell(row["true_value"]) + cell(row["3_sigma"]["toys"]) + cell(row["5_sigma"]["toys"]) + '\n';
    }
  }
  for (const Json& row : forecast.contains("sweep") ? forecast["sweep"]["rows"] : Json::array()) {
    text += fmt::format("With {} = {}:", forecast["sweep"]["setting"].get<std::string>(), row["value"].get<double>());
    for (const auto& [name, sigma] : row["fisher_sigma"].items()) {
      if (row["asimov_sigma"].empty() || row["asimov_sigma"].contains(name)) {
        text += sigma.is_null() ? fmt::format(" {} unconstrained", name)
                                : fmt::format(" Fisher sigma of {} {:.3g}", name, sigma.get<double>());
      }
    }
    text += '\n';
  }
  for (const Json& limitation : forecast.value("limitations", Json::array())) {
    text += fmt::format("Note: {}\n", limitation.get<std::string>());
  }
  return text;
}

std::string format_result(const Json& summary) {
  if (summary.contains("verify")) return format_verification(summary);
  if (summary.contains("forecast")) return format_forecast(summary["forecast"]);
  if (summary.contains("regions")) return format_regions(summary);
  if (summary.contains("diagnostics")) return format_diagnostics(summary);
  if (summary.contains("significance")) {
    std::string text = format_significance(summary["significance"]);
    for (const auto& [key, name] :
         {std::pair("best_fit", "Best fit"), std::pair("null_fit", "Fit at the null point")}) {
      const std::string bounds = format_active_bounds(summary[key]);
      if (!bounds.empty()) text += name + bounds + '\n';
    }
    return text;
  }
  return summary.contains("profile") ? format_intervals(summary) : format_fit(summary.value("best_fit", summary));
}

std::string format_toys(const Json& summary) {
  std::uint64_t failed = 0;
  std::uint64_t at_edge = 0;
  for (const char* table : {"/belt", "/added_points", "/forecast/discovery/chances"}) {
    for (const Json& row : summary.value(Json::json_pointer(table), Json::array())) {
      for (const std::string prefix : {"", "background_"}) {
        failed += row.value(prefix + "failed", std::uint64_t{0});
        at_edge += row.value(prefix + "at_edge", std::uint64_t{0});
      }
    }
  }
  const Json& toys = summary["toys"];
  std::string approximate;
  for (const auto& [name, term] : summary["provenance"]["terms"].items()) {
    if (term["generator"] == "approximate") approximate += fmt::format("The mocks of {} are approximate.\n", name);
  }
  const std::string share =
      toys["done"] == toys["toys"] ? "" : fmt::format(" (of the study's {})", toys["toys"].dump());
  return approximate +
         fmt::format("Toys: {}{} x {}, {:.2g} a second on {}; {} failed{}\n", toys["done"].dump(), share,
                     toys["total"].get<std::uint64_t>() / toys["done"].get<std::uint64_t>(),
                     summary["timing"]["toys_per_second"].get<double>(),
                     summary["provenance"]["device"].get<std::string>(), failed,
                     at_edge == 0 ? "" : fmt::format(", and {} were stopped by the emulator's edge", at_edge));
}

std::string format_exact(const Json& exact) {
  if (exact["status"] != "checked") return fmt::format("Exact CLASS: {}\n", exact["status"].get<std::string>());
  if (exact["max_t_error"].is_null()) {
    return fmt::format("Exact CLASS: chi2 = {:.4f}, |d|^2 = {:.1e}\n", exact["chi2"].get<double>(),
                       exact["d2"].get<double>());
  }
  const int unchecked = exact.value("unchecked_ends", 0);
  return fmt::format("Exact CLASS: {} runs, largest error in t {:.3f}{}\n", exact["runs"].dump(),
                     exact["max_t_error"].get<double>(),
                     unchecked == 0 ? "" : fmt::format("; {} interval ends are unchecked", unchecked));
}

}  // namespace

std::string format_problems(const Json& summary) {
  std::string text;
  for (const Json& problem : summary["problems"]) text += fmt::format("DO NOT QUOTE: {}\n", problem.get<std::string>());
  return text;
}

std::string format_summary(const Json& summary) {
  std::string text = summary["simulated"] ? "These data are simulated.\n" : "";
  text += format_result(summary) + '\n';
  if (summary.contains("posterior")) text += format_posterior(summary["posterior"]);
  for (const Json& row : summary.value("belt", Json::array())) {
    if (row.contains("coverage")) {
      text += fmt::format("Coverage at {}\n{}", describe_point(row["at"]), format_coverage(row["coverage"]));
    }
  }
  if (summary.contains("goodness_of_fit")) text += format_goodness_of_fit(summary["goodness_of_fit"]);
  if (summary.contains("belt")) text += format_toys(summary);
  text += format_exact(summary["exact"]);
  if (summary.contains("verdict")) text += format_verdict(summary["verdict"]);
  return text + format_problems(summary) + fmt::format("Results: {}\n", summary["output"].get<std::string>());
}

}  // namespace cosmobelt
