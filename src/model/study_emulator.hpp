#pragma once

#include "model/study.hpp"
#include "theory/emulator.hpp"

namespace cosmobelt {

struct StudyEmulator {
  std::optional<Emulator> emulator;  ///< empty for `background`
  std::string sha256;                ///< of the files read
  fs::path folder;
};

/// An emulator's folder may hold an `extended` one, for studies that need its further parameters, and one for
/// `tensors`, in whose absence the shipped one serves.
StudyEmulator load_emulator(const Study& study);

/// Checks that an emulator knows the study's parameters, and attaches tensors if the study needs them.
StudyEmulator complete_emulator(const Study& study, StudyEmulator loaded);

}  // namespace cosmobelt
