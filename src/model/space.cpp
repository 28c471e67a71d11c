#include "model/space.hpp"

#include <algorithm>

namespace cosmobelt {
namespace {

using enum Param;

/// Calibrations reach at least six times their measured errors either way. Synchrotron's amplitude enters by its root.
const Domain kNuisanceDomain = {
    {A_planck, 0.95, 1.05, 0}, {T_cal, 0.95, 1.05},      {E_cal, 0.95, 1.05},      {BBdust, 0, 1000},
    {BBsync, 0, 1000, 0.5},    {BBalphadust, -3, 2},     {BBalphasync, -3, 2},     {BBbetadust, 0, 4},
    {BBbetasync, -6, 0},       {BBdustsynccorr, -1, 1},  {BBTdust, 5, 100},        {EEtoBB_dust, 0, 100},
    {EEtoBB_sync, 0, 100},     {delta_dust, 0.01, 1.99}, {delta_sync, 0.01, 1.99}, {gamma_corr, -0.4, 0.4},
    {gamma_95, -0.4, 0.4},     {gamma_150, -0.4, 0.4},   {gamma_220, -0.4, 0.4}};

/// Either the spectra respond very nonlinearly, or the parameter shapes a signal that may be absent.
bool is_curved(const ParamSpec& spec) {
  return std::ranges::contains(std::array{mnu, w0, wa, n_t, BBalphasync, BBdustsynccorr}, spec.param) ||
         info(spec.param).role == Role::custom ||
         ((spec.param == BBbetasync || is_custom(spec.param)) && !spec.measured);
}

[[noreturn]] void fail_outside(const Setting& place, const std::string& what, const Axis& domain) {
  if (info(domain.param).role == Role::nuisance) {
    place.fail(fmt::format("{} is outside {:.6g} to {:.6g}; move it inside", what, domain.lower, domain.upper));
  }
  place.fail(
      fmt::format("{} is outside the emulator's range {:.6g} to {:.6g}; move it inside, or train a wider emulator",
                  what, domain.lower, domain.upper));
}

void check_fixed(const ParamSpec& spec, double value, const Axis& domain) {
  if (!domain.contains(value)) fail_outside(spec.place, fmt::format("{}", value), domain);
}

void check_standard(const ParamSpec& spec) {
  if (spec.fixed == info(spec.param).standard) return;
  const std::string other = spec.param == mnu ? "use the emulator `mnu`" : "remove it";
  spec.place.fail(
      fmt::format("this emulator holds it at {}; {}, or train one that varies it", info(spec.param).standard, other));
}

bool is_limited(const ParamSpec& spec) { return spec.fixed || spec.lower > -kInfinity || spec.upper < kInfinity; }

}  // namespace

Param pivot_for(Param param) {
  if (param == h || param == H0) return theta_s_100;
  if (param == Omega_m || param == r_d || param == h_rd) return omega_cdm;
  return info(param).role == Role::derived ? ln_A_s_1e10 : param;
}

Space::Space(const std::vector<ParamSpec>& specs, const std::vector<Param>& tested, const Domain& domain, bool warped)
    : base_(standard_point(domain)) {
  const auto is_tested = [&](Param param) { return std::ranges::contains(tested, param); };
  std::vector<const ParamSpec*> derived;
  std::vector<ParamInfo> params = all_params();
  for (const Axis& axis : domain) {
    if (is_custom(axis.param)) params.push_back(info(axis.param));
  }
  for (const ParamInfo& known : params) {
    const ParamSpec* spec = find_spec(specs, known.param);
    if (spec == nullptr || known.param == ln_A_s_1e10) continue;
    const Axis* axis =
        find_axis(known.role == Role::nuisance && !is_custom(known.param) ? kNuisanceDomain : domain, known.param);
    if (known.role == Role::derived && (axis == nullptr || known.param == ln_A_s_damped)) {
      if (is_limited(*spec) || is_tested(known.param)) derived.push_back(spec);
    } else if (axis == nullptr) {
      check_standard(*spec);
    } else if (spec->fixed) {
      base_[known.param] = *spec->fixed;
      check_fixed(*spec, base_[known.param], *axis);
    } else if (known.role == Role::nuisance) {
      add(*spec, *axis, is_curved(*spec));
    } else {
      add(*spec, warped ? *axis : Axis{axis->param, axis->lower, axis->upper}, warped && is_curved(*spec));
    }
  }
  tilt_follows_r_ = find_spec(specs, n_t) == nullptr;
  const Axis* damped = find_axis(domain, ln_A_s_damped);  // only an emulator has it
  if (damped != nullptr) add_amplitude(specs, *damped, is_tested(ln_A_s_1e10));
  slant_.normal = Eigen::VectorXd::Zero(size());
  if (damped != nullptr) limit_early_dark_energy(specs);
  for (const ParamSpec* spec : derived) constrain(*spec);
  if (!tie_) return;
  if (const Param dependent = coordinates_[tie_->pivot].axis.param; dependent != tie_->param && is_tested(dependent)) {
    tie_->place.fail(fmt::format(
        "takes the place of {0}, which the study scans or tests; leave {1} free and unbounded, or test another "
        "parameter than {0}",
        name_of(dependent), name_of(tie_->param)));
  }
}

void Space::add(const ParamSpec& spec, Axis domain, bool curved) {
  if (spec.lower >= domain.upper || spec.upper <= domain.lower) {
    fail_outside(spec.place, fmt::format("the range {} to {}", spec.lower, spec.upper), domain);
  }
  const Limit below = spec.lower >= domain.lower ? Limit::bound : Limit::emulator_edge;
  const Limit above = spec.upper <= domain.upper ? Limit::bound : Limit::emulator_edge;
  domain.lower = std::max(domain.lower, spec.lower);
  domain.upper = std::min(domain.upper, spec.upper);
  coordinates_.push_back({domain, below, above, curved});
}

/// The emulator's box limits ln_A_s_1e10 - 2 tau_reio, so what it means for either depends on which is free.
void Space::add_amplitude(const std::vector<ParamSpec>& specs, const Axis& damped, bool is_interest) {
  const ParamSpec* spec = find_spec(specs, ln_A_s_1e10);
  const int tau = index_of(tau_reio);
  const double damping = 2 * base_[tau_reio];
  const Axis direct{ln_A_s_1e10, damped.lower + damping, damped.upper + damping};
  if (spec == nullptr) {
    base_[ln_A_s_1e10] = base_[ln_A_s_damped] + damping;
    amplitude_follows_tau_ = true;
  } else if (spec->fixed && tau < 0) {
    base_[ln_A_s_1e10] = *spec->fixed;
    check_fixed(*spec, base_[ln_A_s_1e10], direct);
  } else if (spec->fixed) {
    const double value = base_[ln_A_s_1e10] = *spec->fixed;
    const Axis& range = coordinates_[tau].axis;
    check_fixed(*spec, value,
                {ln_A_s_1e10, damped.lower + 2 * range.lower + 1e-6, damped.upper + 2 * range.upper - 1e-6});
    narrow(tau, (value - damped.upper) / 2, (value - damped.lower) / 2);
  } else if (tau < 0) {
    add(*spec, direct, false);
  } else {
    coordinates_.push_back({damped, Limit::emulator_edge, Limit::emulator_edge, false});
    amplitude_follows_tau_ = true;
    if (is_limited(*spec) || is_interest) constrain(*spec);
  }
}

void Space::narrow(int index, double lower, double upper) {
  Coordinate& c = coordinates_[index];
  if (lower > c.axis.lower) std::tie(c.axis.lower, c.below) = std::pair(lower, Limit::emulator_edge);
  if (upper < c.axis.upper) std::tie(c.axis.upper, c.above) = std::pair(upper, Limit::emulator_edge);
}

void Space::limit_early_dark_energy(const std::vector<ParamSpec>& specs) {
  const int i = index_of(w0);
  const int j = index_of(wa);
  const double lowest =
      (i < 0 ? base_[w0] : coordinates_[i].axis.lower) + (j < 0 ? base_[wa] : coordinates_[j].axis.lower);
  if (lowest > kMaxEarlyW - (i < 0 && j < 0 ? 0 : kEdgeMargin)) {
    const ParamSpec* spec = find_spec(specs, w0);
    (spec != nullptr ? spec : find_spec(specs, wa))
        ->place.fail(fmt::format("the emulator ends at w0 + wa = {}; lower one of them", kMaxEarlyW));
  }
  if (i >= 0 && j < 0) narrow(i, -kInfinity, kMaxEarlyW - base_[wa]);
  if (i < 0 && j >= 0) narrow(j, -kInfinity, kMaxEarlyW - base_[w0]);
  if (i < 0 || j < 0) return;
  for (const int p : {i, j}) slant_.normal[p] = (coordinates_[p].axis.upper - coordinates_[p].axis.lower) / 2;
  slant_.edge = kMaxEarlyW - lowest - slant_.normal.sum() - kEdgeMargin;
}

void Space::constrain(const ParamSpec& spec) {
  if (tie_) {
    spec.place.fail(
        fmt::format("only one derived parameter can be fixed, bounded or scanned, and {} already is; free one of them",
                    tie_->place.key()));
  }
  const int pivot = coordinate_for(spec.param);
  if (pivot < 0) {
    spec.place.fail(
        fmt::format("takes the place of {}, which is fixed; remove one of them", name_of(pivot_for(spec.param))));
  }
  tie_ = Tie{spec.param, pivot, spec.fixed.value_or(spec.lower), spec.fixed.value_or(spec.upper), spec.place};
}

int Space::index_of(Param param) const {
  const auto found = std::ranges::find(coordinates_, param, [](const Coordinate& c) { return c.axis.param; });
  return found == coordinates_.end() ? -1 : static_cast<int>(found - coordinates_.begin());
}

int Space::coordinate_for(Param param) const {
  if (const int p = index_of(param); p >= 0) return p;
  const Param moved = pivot_for(param);
  return moved == ln_A_s_1e10 ? std::max(index_of(moved), index_of(ln_A_s_damped)) : index_of(moved);
}

Point Space::point(const Eigen::Ref<const Eigen::VectorXd>& y) const {
  Point point = base_;
  for (int p = 0; p < size(); ++p) point[coordinates_[p].axis.param] = coordinates_[p].axis.to_value(y[p]);
  if (amplitude_follows_tau_) point[ln_A_s_1e10] = point[ln_A_s_damped] + 2 * point[tau_reio];
  if (tilt_follows_r_) point[n_t] = -point[r] / 8;
  if (slant_.normal.dot(y) > slant_.edge) point[wa] = std::min(point[wa], kMaxEarlyW - point[w0]);
  point.complete();
  return point;
}

std::vector<Point> Space::points(const Eigen::MatrixXd& y) const {
  std::vector<Point> all;
  all.reserve(y.cols());
  for (const auto& column : y.colwise()) all.push_back(point(column));
  return all;
}

Eigen::VectorXd Space::standard() const {
  Eigen::VectorXd y(size());
  for (int p = 0; p < size(); ++p) {
    const Axis& axis = coordinates_[p].axis;
    double value = axis.param == ln_A_s_1e10 ? base_[ln_A_s_damped] + 2 * base_[tau_reio] : base_[axis.param];
    if (std::isnan(value)) value = round_value(axis.param);
    y[p] = axis.to_unit(std::clamp(value, axis.lower, axis.upper));
  }
  return y;
}

Bounds Space::bounds() const {
  Bounds bounds{-Eigen::VectorXd::Ones(size()), Eigen::VectorXd::Ones(size())};
  if (tie_) {
    bounds.derived_lower = tie_->lower;
    bounds.derived_upper = tie_->upper;
    const Coordinate& dependent = coordinates_[tie_->pivot];
    bounds.is_pivot_bounded = dependent.below == Limit::bound || dependent.above == Limit::bound;
  }
  return bounds;
}

Bounds Space::pinned(Bounds bounds, Param param, double value) const {
  const int p = index_of(param);
  if (p < 0) bounds.derived_lower = bounds.derived_upper = value;
  if (p >= 0) bounds.lower[p] = bounds.upper[p] = std::clamp(coordinates_[p].axis.to_unit(value), -1.0, 1.0);
  return bounds;
}

Range Space::range_of(Param param) const {
  const int p = index_of(param);
  if (p < 0) return {tie_.value().lower, tie_->upper, Limit::bound, Limit::bound};
  const Coordinate& c = coordinates_[p];
  return {c.axis.lower, c.axis.upper, c.below, c.above};
}

void Space::require_within(Param param, double value, const Setting& place) const {
  const Range allowed = range_of(param);
  if (value >= allowed.lower && value <= allowed.upper) return;
  const bool low = value < allowed.lower;
  const double limit = low ? allowed.lower : allowed.upper;
  if ((low ? allowed.below : allowed.above) == Limit::bound) {
    place.fail(fmt::format("{} is beyond the model's bound {}; stay within it, or move it under params", value, limit));
  }
  place.fail(fmt::format("{} is beyond the emulator's edge at {:.6g}; stay within it, or train a wider emulator", value,
                         limit));
}

std::optional<std::string> Space::at_edge(const Eigen::VectorXd& y, const Bounds& bounds) const {
  for (int p = 0; p < size(); ++p) {
    const Coordinate& c = coordinates_[p];
    if (bounds.pins(p) || (y[p] < 0 ? c.below : c.above) != Limit::emulator_edge || std::abs(y[p]) <= 1 - kEdgeMargin) {
      continue;
    }
    return fmt::format("{} = {:.6g}", name_of(c.axis.param), y[p] < 0 ? c.axis.lower : c.axis.upper);
  }
  if (slant_.normal.dot(y) > slant_.edge) return fmt::format("w0 + wa = {}", kMaxEarlyW);
  return std::nullopt;
}

bool Space::varies_cosmology() const {
  for (int p = 0; p < size(); ++p) {
    const Role role = info(coordinates_[p].axis.param).role;
    if (role != Role::tensor && role != Role::nuisance && (p != pivot() || tie_->lower != tie_->upper)) return true;
  }
  return false;
}

void Space::fix_pivot(const Eigen::VectorXd& y) {
  const Axis& axis = coordinates_[pivot()].axis;
  base_[axis.param] = axis.to_value(y[pivot()]);
  coordinates_.erase(coordinates_.begin() + pivot());
  tie_.reset();
  slant_.normal = Eigen::VectorXd::Zero(size());
}

void Space::fail_unreachable(double value) const {
  const Tie& tie = tie_.value();
  if (bounds().is_pivot_bounded) {
    const Axis& axis = coordinates_[tie.pivot].axis;
    tie.place.fail(fmt::format("{} cannot be reached with {} within its bounds {:.6g} to {:.6g}; move either", value,
                               name_of(axis.param), axis.lower, axis.upper));
  }
  fail_outside(tie.place, fmt::format("the {} that {} needs", name_of(pivot_for(tie.param)), value),
               coordinates_[tie.pivot].axis);
}

}  // namespace cosmobelt
