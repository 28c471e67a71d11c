// The counts of all of a run's toys, as they are stored.
#pragma once

#include <span>

#include "fit/counts.hpp"
#include "io/document.hpp"

namespace cosmobelt {

struct Tally {
  static constexpr Format kFormat{"cosmobelt tally", 1};

  std::vector<double> scan;         ///< the tested values, one after the other
  std::vector<double> observed;     ///< t of the observed data, for each statistic
  std::vector<PointCounts> points;  ///< likewise
  std::vector<ToyRange> done;       ///< ascending, and not touching
  double seconds = 0;               ///< spent on these toys, storing them included
  double writing_seconds = 0;       ///< this process's share of that storing

  Tally(std::vector<double> values, std::vector<double> observed_t);

  [[nodiscard]] std::uint64_t toys() const;
  [[nodiscard]] std::vector<ToyRange> missing(ToyRange wanted) const;
  void mark_done(ToyRange range);

  /// The same scan, and the same observed t to within the fits' tolerance.
  [[nodiscard]] bool matches(const Tally& other) const;
  [[nodiscard]] bool overlaps(const Tally& other) const;
  Tally& operator+=(const Tally& other);

  void save(const fs::path& file) const;
  static Tally load(const fs::path& file);
};

}  // namespace cosmobelt
