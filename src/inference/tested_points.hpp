// The hypotheses on which a study's answer rests, whatever kind of study it is.
#pragma once

#include "inference/profile.hpp"

namespace cosmobelt {

struct TestedPoint {
  Json at;
  Minimum fit;            ///< of the observed data
  Hypothesis hypothesis;  ///< with that fit as its truth
};

/// The study's `null_point`.
TestedPoint null_point(const GlobalFitter& fitter);

/// The scan of one parameter of interest, or eight points around the widest contour of two; and the null point.
struct TestedPoints {
  TestedPoints(const GlobalFitter& fitter, int threads);

  std::optional<Profile> profile;  ///< with one parameter of interest; then the first points are its scan
  Minimum best;
  std::vector<TestedPoint> points;
};

}  // namespace cosmobelt
