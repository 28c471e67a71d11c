// Runs toys in bounded memory, storing them so that a killed run can resume.
#pragma once

#include "inference/toys/tally.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

struct ToyRun {
  /// The tested values, one row a hypothesis. Hypotheses past its rows get no per-toy tables.
  std::vector<std::vector<double>> scan;
  std::vector<Statistic> statistics;
  ToyRange wanted;
  fs::path tally_file;
  fs::path table_folder;  ///< empty for no tables
  bool shows_progress = true;

  /// Given the number of toys done. It runs between batches, off the toys' clock.
  std::function<void(std::uint64_t)> after_batch = [](std::uint64_t) {};
};

/// The stored tally, with the wanted toys that it lacked.
Tally count_toys(const ToyStudy& study, const ToyRun& run);

}  // namespace cosmobelt
