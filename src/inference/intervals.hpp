// Confidence sets: every piece of the scan where the observed t is at most the critical value.
#pragma once

#include "inference/profile.hpp"

namespace cosmobelt {

struct End {
  double value;
  Limit kind;
  double slope = 0;                        ///< of t minus the critical value, at a crossing
  double error = 0;                        ///< from Monte Carlo noise and interpolation
  std::vector<std::string> active_bounds;  ///< of the other parameters, in the fit there
};

struct Piece {
  End lower;
  End upper;
};

struct Interval {
  std::string method;
  double level;
  std::vector<Piece> pieces;
};

/// Where excess <= 0, looked for at the nodes, which span `range`. `accepts` may tell that more cheaply.
std::vector<Piece> accepted_pieces(const std::function<double(double)>& excess, const std::vector<double>& nodes,
                                   const Range& range, const std::function<bool(double)>& accepts = {});

/// Wilks's theorem: a constant cut.
Interval graphical_interval(Profile& profile, double level);

/// The cut of a bounded Gaussian, with distances to the bounds in Asimov sigma.
double bounded_gaussian_cut(Profile& profile, double level, double value);
Interval boundary_corrected_interval(Profile& profile, double level);

struct Parabola {
  double vertex;
  double sigma;

  /// Its t at a value, less the bounded Gaussian's cut.
  [[nodiscard]] double excess(const Range& allowed, double level, double value) const;
};

/// Least squares through the scan's points; empty if it does not open upwards.
std::optional<Parabola> fit_parabola(const std::vector<double>& scan, const std::function<double(std::size_t)>& t);

/// Feldman and Cousins's interval for a Gaussian measurement at the vertex. It may reach past the scan.
Interval parabola_interval(const Parabola& parabola, const Range& allowed, double level);

const char* name_of(Limit kind);
Json to_json(const Interval& interval);

}  // namespace cosmobelt
