#pragma once

#include <algorithm>
#include <cmath>

#include "theory/parameters.hpp"

namespace cosmobelt {

/// Maps a parameter's range onto [-1, 1], evenly in |x + shift|^power, or in its logarithm for
/// power 0. The ends map exactly, so a fit that lands on one lands on the bound.
struct Axis {
  Param param;
  double lower;
  double upper;
  double power = 1;
  double shift = 0;
  double standard = std::numeric_limits<double>::quiet_NaN();  ///< of a custom parameter

  [[nodiscard]] bool is_warped() const { return power != 1; }
  [[nodiscard]] bool contains(double value) const {
    const double rounding = 1e-12 * (upper - lower);
    return value >= lower - rounding && value <= upper + rounding;
  }

  [[nodiscard]] double to_unit(double value) const {
    return 2 * (warp(value) - warp(lower)) / (warp(upper) - warp(lower)) - 1;
  }

  [[nodiscard]] double to_value(double unit) const {
    if (std::abs(unit) == 1) return unit < 0 ? lower : upper;
    const double warped = warp(lower) + (unit + 1) / 2 * (warp(upper) - warp(lower));
    if (!is_warped()) return warped;
    return std::copysign(power == 0 ? std::exp(warped) : std::pow(warped, 1 / power), lower + upper + 2 * shift) -
           shift;
  }

 private:
  [[nodiscard]] double warp(double value) const {
    if (!is_warped()) return value;
    return power == 0 ? std::log(std::abs(value + shift)) : std::pow(std::abs(value + shift), power);
  }
};

/// The highest w0 + wa of any emulator. Above it dark energy would outweigh matter in the past.
constexpr double kMaxEarlyW = 0;

/// A box of parameters. An emulator's is also cut by w0 + wa <= kMaxEarlyW.
using Domain = std::vector<Axis>;

inline const Axis* find_axis(const Domain& domain, Param param) {
  const auto found = std::ranges::find(domain, param, &Axis::param);
  return found == domain.end() ? nullptr : &*found;
}

/// Cosmological parameters without an axis must have their standard values.
inline bool contains(const Domain& domain, const Point& point) {
  return point[Param::w0] + point[Param::wa] <= kMaxEarlyW + 1e-12 &&
         std::ranges::all_of(domain, [&](const Axis& axis) { return axis.contains(point[axis.param]); }) &&
         std::ranges::all_of(all_params(), [&](const ParamInfo& known) {
           return known.role != Role::extension || point[known.param] == known.standard ||
                  find_axis(domain, known.param) != nullptr;
         });
}

/// The standard model, with the standard values of the domain's custom parameters.
inline Point standard_point(const Domain& domain) {
  Point point;
  for (const Axis& axis : domain) {
    if (is_custom(axis.param)) point[axis.param] = axis.standard;
  }
  return point;
}

}  // namespace cosmobelt
