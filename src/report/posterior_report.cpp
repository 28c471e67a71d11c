#include "report/posterior_report.hpp"

#include "report/fit_report.hpp"

namespace cosmobelt {
namespace {

std::string format_marginal(const Json& entry) {
  if (entry["sigma"].is_null()) return "unconstrained";
  std::string text = fmt::format("{:.6g} +- {:.3g}", entry["mean"].get<double>(), entry["sigma"].get<double>());
  for (const Json& interval : entry["intervals"]) {
    const Json& piece = interval["pieces"][0];
    if (piece["lower_kind"] != "crossing" && piece["upper_kind"] != "crossing") {
      return text + fmt::format(" (unconstrained at level {})", interval["level"].get<double>());
    }
  }
  return text;
}

}  // namespace

std::string format_posterior(const Json& posterior) {
  std::string text = fmt::format("Posterior: {} samples, R - 1 = {:.4f}\n", posterior["samples"].dump(),
                                 posterior["R_minus_1"].get<double>());
  for (const auto& [name, entry] : posterior["params"].items()) {
    text += fmt::format("  {:<14} {}\n", name, format_marginal(entry));
  }
  if (const Json modes = posterior.value("modes", Json::array()); modes.size() > 1) {
    text += fmt::format("chi2 has {} separate minima, with posterior weights", modes.size());
    for (const Json& mode : modes) text += fmt::format(" {:.2g}", mode["weight"].get<double>());
    text += "; an interval spans any gaps between them.\n";
  }
  if (const std::string names = join_active_bounds(posterior); !names.empty()) {
    text += fmt::format("It is cut off by a bound of {}.\n", names);
  }
  return text;
}

}  // namespace cosmobelt
