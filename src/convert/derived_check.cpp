#include "convert/derived_check.hpp"

#include <set>

#include "model/wide_model.hpp"

namespace cosmobelt {

std::optional<std::vector<std::string>> list_derived_mismatches(const std::string& emulator,
                                                                const std::map<Param, double>& inputs,
                                                                const std::map<Param, double>& derived) {
  using enum Param;
  // Relative. They cover the differences between versions of CLASS, and are about a third of what one neutrino of
  // 0.06 eV changes: 0.77% in H0, 2% in Omega_m and 1.6% in sigma8.
  static const std::map<Param, double> tolerances = {
      {theta_s_100, 4e-4}, {h, 2.5e-3},  {H0, 2.5e-3},   {Omega_m, 7e-3}, {omega_cdm, 7e-3},
      {r_d, 2e-3},         {h_rd, 3e-3}, {sigma8, 6e-3}, {S8, 8e-3},      {ln_A_s_1e10, 4e-3}};
  std::set<Param> pivots;
  std::string study = fmt::format("theory: {{emulator: {}}}\nparams:\n", emulator);
  for (const auto& [param, value] : inputs) {
    pivots.insert(pivot_for(param));
    if (info(param).role != Role::tensor) study += fmt::format("  {}: {}\n", name_of(param), value);
  }
  std::map<Param, double> comparable = derived;
  std::erase_if(comparable, [&](const auto& entry) {
    const bool needs_spectrum = pivot_for(entry.first) == ln_A_s_1e10;
    return !tolerances.contains(entry.first) || !pivots.contains(omega_b) || !pivots.contains(omega_cdm) ||
           !pivots.contains(theta_s_100) || (needs_spectrum && !pivots.contains(n_s));
  });
  if (comparable.empty()) return std::nullopt;
  Point point;
  try {
    const WideModel model(read_study(Setting::parse(study, "best fit")), {}, Device::cpu);
    point = model.point(only_point(model.space(), model.objective()));
  } catch (const InputError&) {
    return std::nullopt;
  }
  std::vector<std::string> mismatches;
  for (const auto& [param, value] : comparable) {
    if (std::abs(point[param] - value) <= tolerances.at(param) * std::abs(value)) continue;
    mismatches.push_back(fmt::format("{} = {:.5g}, not {:.5g}", name_of(param), point[param], value));
  }
  return mismatches;
}

}  // namespace cosmobelt
