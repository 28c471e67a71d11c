// The coordinates in which a study is fitted.
//
// They are always the emulator's own inputs, so that its domain is a box. A derived parameter that
// is fixed, bounded or scanned (h, say) becomes a constraint that one coordinate, the pivot, moves to meet.
#pragma once

#include <Eigen/Core>

#include "io/error.hpp"
#include "model/study.hpp"
#include "theory/axis.hpp"

namespace cosmobelt {

/// What ends a range.
enum class Limit : std::uint8_t { crossing, bound, scan_limit, emulator_edge };

/// A stretch of one parameter, and what ends it.
struct Range {
  double lower;
  double upper;
  Limit below;
  Limit above;

  /// The ends that are bounds of the model; the others are infinite.
  [[nodiscard]] std::pair<double, double> model_bounds() const {
    return {below == Limit::bound ? lower : -kInfinity, above == Limit::bound ? upper : kInfinity};
  }
};

struct Coordinate {
  Axis axis;  ///< the model's bounds within the emulator's domain
  Limit below;
  Limit above;
  bool curved;  ///< chi2 may have several minima along it
};

struct Tie {
  Param param;
  int pivot;
  double lower;
  double upper;
  Setting place;
};

/// Limits on the coordinates, and on the tied parameter in its own units. Equal limits pin.
struct Bounds {
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
  double derived_lower = -kInfinity;
  double derived_upper = kInfinity;

  /// The model bounds the pivot, so the other coordinates may have to meet the derived constraint in its place.
  bool is_pivot_bounded = false;

  [[nodiscard]] bool pins(Eigen::Index p) const { return lower[p] == upper[p]; }
  [[nodiscard]] Eigen::VectorXd clamp(const Eigen::VectorXd& y) const { return y.cwiseMax(lower).cwiseMin(upper); }
};

/// The parameter whose place a derived one takes; any other parameter stands for itself.
Param pivot_for(Param param);

class Space {
 public:
  /// Parameters without a spec keep their standard values. With `warped`, coordinates follow the emulator's warps.
  Space(const std::vector<ParamSpec>& specs, const std::vector<Param>& tested, const Domain& domain, bool warped);

  [[nodiscard]] int size() const { return static_cast<int>(coordinates_.size()); }
  [[nodiscard]] const std::vector<Coordinate>& coordinates() const { return coordinates_; }
  [[nodiscard]] const std::optional<Tie>& tie() const { return tie_; }
  [[nodiscard]] int pivot() const { return tie_ ? tie_->pivot : -1; }

  /// -1 if the parameter is no coordinate.
  [[nodiscard]] int index_of(Param param) const;

  /// The coordinate that a parameter is, or whose place it takes; -1 if there is none.
  [[nodiscard]] int coordinate_for(Param param) const;

  [[nodiscard]] Point point(const Eigen::Ref<const Eigen::VectorXd>& y) const;
  [[nodiscard]] std::vector<Point> points(const Eigen::MatrixXd& y) const;

  /// Stands in for the standard value that Omega_m and h_rd lack.
  static double round_value(Param param) { return param == Param::Omega_m ? 0.3 : 100; }

  /// The point nearest to the standard cosmology.
  [[nodiscard]] Eigen::VectorXd standard() const;

  [[nodiscard]] Bounds bounds() const;

  /// With one more parameter pinned.
  [[nodiscard]] Bounds pinned(Bounds bounds, Param param, double value) const;
  [[nodiscard]] Bounds bounds_at(Param param, double value) const { return pinned(bounds(), param, value); }

  /// All that the model and the emulator allow of a coordinate, or of the tied parameter.
  [[nodiscard]] Range range_of(Param param) const;
  [[nodiscard]] bool has_range(Param param) const { return index_of(param) >= 0 || (tie_ && tie_->param == param); }

  /// Throws, at `place`, the InputError for a value outside that range.
  void require_within(Param param, double value, const Setting& place) const;

  /// Points with normal . y > edge are at the limit on w0 + wa. Past it, point() holds wa on the limit.
  struct Slant {
    Eigen::VectorXd normal;
    double edge = 1;
  };
  [[nodiscard]] const Slant& slant() const { return slant_; }

  /// Beyond that limit, and not just on it.
  [[nodiscard]] bool is_past_slant(const Eigen::VectorXd& y) const {
    return slant_.normal.dot(y) > slant_.edge + kEdgeMargin + 1e-9;
  }

  /// Which of the emulator's edges stopped a fit, as "name = value".
  [[nodiscard]] std::optional<std::string> at_edge(const Eigen::VectorXd& y, const Bounds& bounds) const;

  /// Whether any coordinate but the pivot of a fixed derived parameter changes the scalar spectra or the background.
  [[nodiscard]] bool varies_cosmology() const;

  /// Fixes the pivot where it is in `y`, and drops the tie.
  void fix_pivot(const Eigen::VectorXd& y);

  /// Throws the InputError for a value of the tied parameter that no point in the box has.
  [[noreturn]] void fail_unreachable(double value) const;

  /// A fit this close to a limit is on it.
  static constexpr double kEdgeMargin = 1e-3;

 private:
  void add(const ParamSpec& spec, Axis domain, bool curved);
  void add_amplitude(const std::vector<ParamSpec>& specs, const Axis& damped, bool is_interest);
  void limit_early_dark_energy(const std::vector<ParamSpec>& specs);
  void narrow(int index, double lower, double upper);
  void constrain(const ParamSpec& spec);

  Point base_;
  bool amplitude_follows_tau_ = false;
  bool tilt_follows_r_ = false;
  std::vector<Coordinate> coordinates_;
  std::optional<Tie> tie_;
  Slant slant_;
};

}  // namespace cosmobelt
