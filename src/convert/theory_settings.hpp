// The inputs of CLASS and CAMB that a conversion may drop. Any other input changes the model.
#pragma once

#include <string>

namespace cosmobelt {

/// Each massive neutrino of CLASS adds this to N_eff.
constexpr double kEffectiveNumberPerMassiveNeutrino = 1.0132;

/// Whether the key only sets numerical accuracy, or the range of the output.
bool is_precision_setting(const std::string& key);

/// Whether the setting selects a code for physics that the emulators compute too, such as recombination.
bool is_method_setting(const std::string& key, const std::string& value);

/// Whether `key` is a physical input that the emulators hold constant.
bool is_constant_input(const std::string& key);

/// Whether it is one, and `value` is that constant.
bool has_emulator_value(const std::string& key, const std::string& value);

}  // namespace cosmobelt
