// A stalled fit raises no error, so a random sample of toys is fitted again at much higher effort.
#pragma once

#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

struct Audit {
  kernel::Minimizer minimizer;
  std::size_t toys = 0;
  std::size_t over_0_01 = 0;  ///< toys whose t changed by more than 0.01
  std::size_t over_0_02 = 0;
  double max_change = 0;
  bool passed = true;

  /// The limit is 0.1% of toys over 0.01 or, for annealing alone, 1% over 0.02.
  [[nodiscard]] std::size_t get_changed_count() const;
  [[nodiscard]] double get_rate_limit() const;

  /// On the rate of such toys, at 95% confidence.
  [[nodiscard]] double get_upper_bound() const;
};

/// Refits about `initial_count` toys, and then more until their rate is known to be within the limit or above it.
Audit audit_toys(const ToyStudy& study, std::uint64_t toy_count, std::size_t initial_count);

}  // namespace cosmobelt
