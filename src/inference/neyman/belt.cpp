#include "inference/neyman/belt.hpp"

namespace cosmobelt {

/// Only what the toys add to the bounded Gaussian's cut is interpolated. That keeps the steep rise next to a bound,
/// however coarse the scan.
ToyCriterion make_neyman_criterion(const Belt& belt, Profile& profile, const std::vector<double>& levels,
                                   std::size_t level_index) {
  const double level = levels[level_index];
  const auto get_cut = [&profile, level, cuts = std::make_shared<std::map<double, double>>()](double value) {
    const auto [entry, is_new] = cuts->try_emplace(value);
    if (is_new) entry->second = bounded_gaussian_cut(profile, level, value);
    return entry->second;
  };
  ToyCurve corrections;
  for (const auto& [value, distribution] : belt) {
    corrections.push_back({value, distribution.critical(level_index) - get_cut(value), distribution.toys()});
  }
  return {"neyman", level, {std::move(corrections)}, [&profile, get_cut](double value, double correction) {
            return profile.t(value) - std::max(get_cut(value) + correction, 0.0) - kernel::kTieTolerance;
          }};
}

}  // namespace cosmobelt
