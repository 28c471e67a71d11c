#include "convert/cobaya_theory.hpp"

#include <fmt/ranges.h>

#include <set>

#include "convert/theory_settings.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

void read_extra_args(const fs::path& file, const std::string& location, const YAML::Node& block, CobayaTheory& theory,
                     Draft& draft) {
  std::vector<std::string> precision_keys;
  std::vector<std::string> method_keys;
  for (const auto& [key, value] : cobaya_entries(file, block)) {
    const bool disables_non_linear = key == "non_linear" || key == "non linear";  // elsewhere, null is the default
    if ((value.IsNull() && !disables_non_linear) || has_emulator_value(key, value.Scalar())) continue;
    if (is_precision_setting(key)) {
      precision_keys.push_back(key);
    } else if (is_method_setting(key, value.Scalar())) {
      method_keys.push_back(key);
    } else if (const auto input = parse_fixed_param(key, value.Scalar())) {
      theory.fixed_inputs.push_back(*input);
    } else {
      draft.add_unconverted(fmt::format("{}.{}", location, key),
                            fmt::format("'{:.60}' is not a precision setting, and not what the emulators assume",
                                        value.IsScalar() ? value.Scalar() : YAML::Dump(value)));
    }
  }
  if (!precision_keys.empty()) {
    draft.add_note(fmt::format("{}: {}", location, fmt::join(precision_keys, ", ")),
                   "left out; the emulator has its own precision settings");
  }
  if (!method_keys.empty()) {
    draft.add_note(fmt::format("{}: {}", location, fmt::join(method_keys, ", ")),
                   "left out; the emulators use CLASS with halofit, HyRec, its own BBN table and PPF dark energy");
  }
}

}  // namespace

CobayaTheory read_cobaya_theory(const fs::path& file, const YAML::Node& block, Draft& draft) {
  using enum CobayaTheory::Code;
  static const std::map<std::string, CobayaTheory::Code> codes = {
      {"camb", camb}, {"classy", classy}, {"cosmobelt.cobaya.Emulator", emulator}};
  static const std::set<std::string> keys_without_effect = {
      "version", "speed", "stop_at_error", "ignore_obsolete", "input_params", "output_params", "use_renames"};
  CobayaTheory theory;
  for (const auto& [name, options] : cobaya_entries(file, block)) {
    const std::string location = "theory." + name;
    if (!codes.contains(name) || theory.code != none) {
      draft.add_unconverted(location, "a study has one theory, an emulator of CLASS, which does not replace this code");
      continue;
    }
    theory.code = codes.at(name);
    for (const auto& [key, value] : cobaya_entries(file, options)) {
      if (value.IsNull() || keys_without_effect.contains(key)) continue;
      if (key == "emulator" && theory.code == emulator) {
        draft.emulator = value.Scalar();
      } else if (key == "path") {
        if (value.Scalar() != "global") {
          draft.add_note(location + ".path", "left out; if that code is modified, train an emulator for it");
        }
      } else if (key == "extra_args") {
        read_extra_args(file, location + ".extra_args", value, theory, draft);
      } else if (key == "params") {
        theory.params_blocks.push_back(value);
      } else if (key == "renames") {
        for (const auto& [from, to] : cobaya_entries(file, value)) theory.renames[from] = to.Scalar();
      } else if (value.as<bool>(true)) {
        draft.add_unconverted(fmt::format("{}.{}", location, key), "a study has no equivalent of this option");
      }
    }
  }
  return theory;
}

}  // namespace cosmobelt
