// What the summary says about one two-parameter region.
#pragma once

#include "inference/critical_surface.hpp"

namespace cosmobelt {

/// A region whose `error_in_sigma` exceeds this is not resolved.
constexpr double kMaxRegionError = 0.1;

/// A region's simplified outlines. The critical value is that of `critical`, or Wilks's if it is null.
std::vector<Outline> trace_region(const Surface& surface, double level, const CriticalSurface* critical);

struct RegionSummary {
  Json entry;  ///< of the summary's `regions`
  std::vector<std::string> problems;
};

/// Traces the region, and checks its outlines with fits of their own.
RegionSummary summarize_region(const WideModel& model, const Surface& surface, double level,
                               const CriticalSurface* critical);

}  // namespace cosmobelt
