// Writes an emulator's card.
#pragma once

#include "train/validation.hpp"

namespace cosmobelt {

class CardWriter {
 public:
  /// Reads the likelihoods that the card needs, so that a fault in them costs no training. Those of the recipe's
  /// `validate` block count only if `validates`.
  CardWriter(const Recipe& recipe, const fs::path& data_folder, bool validates);

  /// Paths on it start at `output`.
  [[nodiscard]] Json make(const FittedEmulator& fitted, const TrainingSet& set, const fs::path& output) const;

 private:
  [[nodiscard]] Json held_out_errors(const Emulator& emulator, const std::vector<TrainingRun>& runs) const;
  [[nodiscard]] Json distance_to(const ClassModel& other) const;

  const Recipe& recipe_;
  std::optional<Spectra> scalars_;  ///< on top of which tensors are judged
  std::vector<std::pair<std::string, Likelihood>> metrics_;
  std::vector<std::pair<std::string, ClassModel>> compared_;
};

}  // namespace cosmobelt
