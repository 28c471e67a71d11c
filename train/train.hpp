#pragma once

#include "inference/commands/options.hpp"
#include "io/document.hpp"

namespace cosmobelt {

/// They replace the recipe's values.
struct TrainOptions {
  static constexpr double kLeastError = 1e-3;
  static constexpr double kMostError = 1e3;
  static constexpr int kLeastL = 100;
  static constexpr int kMostL = 10000;

  std::optional<double> t_error;
  std::optional<std::uint64_t> l_max;
};

/// Designs, generates, fits and validates an emulator, and writes it with its card. `file` is a recipe, or a study
/// whose emulator is to be refined for it. Returns the card.
Json train_emulator(const fs::path& file, const Options& options, const TrainOptions& wanted = {});

}  // namespace cosmobelt
