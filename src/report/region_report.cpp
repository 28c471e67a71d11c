#include "report/region_report.hpp"

#include <cmath>

#include "inference/neyman/distribution.hpp"
#include "report/fit_report.hpp"

namespace cosmobelt {

std::string format_regions(const Json& summary) {
  const Json& names = summary["regions"][0]["params"];
  Json best;
  for (const Json& name : names) best[name.get<std::string>()] = summary["best_fit"]["params"][name.get<std::string>()];
  std::string text = fmt::format("Best fit: {}, chi2 = {:.3f}{}\n\n{:<10} {:<7} extent of each outline\n",
                                 describe_point(best), summary["best_fit"]["chi2"].get<double>(),
                                 format_active_bounds(summary["best_fit"]), "method", "level");
  for (const Json& region : summary["regions"]) {
    for (const Json& contour : region["contours"]) {
      text += fmt::format("{:<10} {:<7}", region["method"].get<std::string>(), region["level"].get<double>());
      for (const int axis : {0, 1}) {
        const auto [low, high] =
            std::ranges::minmax(contour, {}, [&](const Json& point) { return point[axis].get<double>(); });
        const double lower = low[axis];
        const double upper = high[axis];
        // At least two digits of the extent itself.
        const double ratio = upper > lower ? std::max(std::abs(lower), std::abs(upper)) / (upper - lower) : 1;
        const int digits = std::max(4, 3 + static_cast<int>(std::log10(ratio)));
        text += fmt::format(" {} {:.{}g} to {:.{}g};", names[axis].get<std::string>(), lower, digits, upper, digits);
      }
      text += fmt::format(" +- {:.1g} sigma{}", region["error_in_sigma"].get<double>(), format_active_bounds(region));
      text += std::ranges::contains(region["limited_by"], Json("scan_limit")) ? " (open: the scan ends)\n" : "\n";
    }
  }
  return text + "An extent is no interval for one parameter.\n";
}

}  // namespace cosmobelt
