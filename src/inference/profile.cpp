#include "inference/profile.hpp"

#include "inference/gaussian.hpp"

namespace cosmobelt {
namespace {

constexpr int kMinGaps = 40;

}  // namespace

double scan_reach(const Study& study, int dimensions) {
  return std::pow(std::sqrt(chi2_quantile(study.levels.back(), dimensions)) + 0.7, 2);
}

std::array<double, 2> distances_to_bounds(const GlobalFitter& fitter, const Eigen::VectorXd& truth, Param param) {
  const WideModel& model = fitter.model();
  const auto distance = [&](double bound) {
    if (std::isinf(bound)) return kInfinity;
    const double t =
        fitter.try_fit(model.evaluate(truth).prediction, model.space().bounds_at(param, bound), truth).chi2;
    return t < 1e-6 ? 0 : std::sqrt(t);
  };
  const auto [lower, upper] = model.space().range_of(param).model_bounds();
  return {distance(lower), distance(upper)};
}

const Interest& interest_of(const Study& study) {
  if (study.interests.empty()) {
    study.root.fail("this command needs a parameter of interest; add, for example, `interest: {h: }`");
  }
  if (study.interests.size() > 1) study.root.at("interest").fail("this command takes one parameter of interest");
  return study.interests.front();
}

Profile::Profile(const GlobalFitter& fitter)
    : Profile(fitter, interest_of(fitter.model().study()), fitter.model().likelihood().data(),
              scan_reach(fitter.model().study(), 1)) {
  for (const double value : scan_) at(value);
  for (const double value : nodes()) at(value);  // any of them may turn up a lower minimum
  find_local_minima();
}

Profile::Profile(const GlobalFitter& fitter, Interest interest, Eigen::VectorXd data, double reach)
    : fitter_(fitter),
      space_(fitter.model().space()),
      interest_(std::move(interest)),
      data_(std::move(data)),
      allowed_(space_.range_of(param())) {
  for (const double value : interest_.values) space_.require_within(param(), value, interest_.place);
  best_ = fitter_.fit(data_, space_.bounds(), space_.standard());
  scan_ = interest_.values.empty() ? choose_scan(reach) : interest_.values;
}

std::vector<double> Profile::nodes() const {
  std::vector<double> nodes = scan_;
  const double spacing = (scan_.back() - scan_.front()) / kMinGaps;
  for (std::size_t i = 1; i < scan_.size(); ++i) {
    const auto parts = static_cast<int>(std::round((scan_[i] - scan_[i - 1]) / spacing));
    for (int k = 1; k < parts; ++k) nodes.push_back(std::lerp(scan_[i - 1], scan_[i], static_cast<double>(k) / parts));
  }
  nodes.append_range(local_minima_);
  nodes.push_back(estimate());
  std::erase_if(nodes, [&](double value) { return value < scan_.front() || value > scan_.back(); });
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

void Profile::find_local_minima() {
  constexpr double kMinDepth = 1e-3;  // in chi2; more than the fits' tolerance
  local_minima_.push_back(estimate());
  const std::vector<std::pair<double, Minimum>> fits(fits_.begin(), fits_.end());
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const auto& [below, left] = fits[std::max<std::size_t>(i, 1) - 1];
    const auto& [above, right] = fits[std::min(i + 1, fits.size() - 1)];
    const Minimum& fit = fits[i].second;
    if (fit.chi2 > std::min(left.chi2, right.chi2) || !(fit.chi2 < std::max(left.chi2, right.chi2) - kMinDepth) ||
        std::ranges::any_of(local_minima_, [&](double known) { return known >= below && known <= above; })) {
      continue;
    }
    const double value = get_value(fitter_.descend(data_, space_.bounds(), fit.y));
    if (try_at(value).chi2 < kInfinity) local_minima_.push_back(value);
  }
}

/// Covers every value whose t is within reach, with ends rounded outwards.
std::vector<double> Profile::choose_scan(double reach) {
  const auto within = [&](double value) { return try_at(value).chi2 - best_.chi2 < reach; };
  const double centre = estimate();
  const int p = space_.index_of(param());
  const Linearisation at = linearise(fitter_.model().objective(), best_.y);
  const double first_step =
      p >= 0 ? 1e-3 * (allowed_.upper - allowed_.lower) : 1e-2 * std::abs(at.derived_gradient[space_.pivot()]);

  for (const double limit : {allowed_.lower, allowed_.upper}) {  // a second minimum may lie anywhere
    for (int i = 1; p >= 0 && i <= kMinGaps / 2; ++i) try_at(std::lerp(centre, limit, 2.0 * i / kMinGaps));
  }
  find_local_minima();
  std::array outermost = {centre, centre};
  for (const auto& [value, fit] : fits_) {
    if (fit.chi2 - best_.chi2 < reach) outermost = {std::min(outermost[0], value), std::max(outermost[1], value)};
  }

  std::array<double, 2> ends{};
  for (const int side : {0, 1}) {
    const double limit = side == 0 ? allowed_.lower : allowed_.upper;
    double inside = outermost.at(side);
    double outside = inside;
    for (double step = std::copysign(first_step, side - 0.5); inside != limit; step *= 2) {
      outside = std::clamp(inside + step, allowed_.lower, allowed_.upper);
      if (!within(outside)) break;
      inside = outside;
    }
    for (int i = 0; i < 5 && inside != outside; ++i) {
      const double middle = (inside + outside) / 2;
      (within(middle) ? inside : outside) = middle;
    }
    ends[side] = try_at(outside).chi2 < kInfinity ? outside : inside;
  }

  const double scale = std::pow(10, 2 - std::floor(std::log10((ends[1] - ends[0]) * 2)));
  std::vector<double> scan;
  for (int i = 0; i < interest_.points; ++i) {
    const double value =
        std::lerp(std::floor(ends[0] * scale), std::ceil(ends[1] * scale), i / (interest_.points - 1.0)) / scale;
    const double allowed = std::clamp(value, allowed_.lower, allowed_.upper);
    if (try_at(allowed).chi2 < kInfinity && (scan.empty() || allowed > scan.back())) scan.push_back(allowed);
  }
  return scan;
}

double Profile::get_value(const Minimum& fit) const {
  return std::clamp(fitter_.model().point(fit.y)[param()], allowed_.lower, allowed_.upper);
}

double Profile::estimate() const { return get_value(best_); }

Range Profile::scanned() const {
  return {scan_.front(), scan_.back(), scan_.front() == allowed_.lower ? allowed_.below : Limit::scan_limit,
          scan_.back() == allowed_.upper ? allowed_.above : Limit::scan_limit};
}

const Minimum& Profile::try_at(double value) {
  auto next = fits_.lower_bound(value);
  if (next != fits_.end() && next->first == value) return next->second;
  if (next == fits_.end() && !fits_.empty()) --next;
  const Eigen::VectorXd& hint = next == fits_.end() || next->second.chi2 == kInfinity ? best_.y : next->second.y;
  const Minimum& found = fits_[value] = fitter_.try_fit(data_, space_.bounds_at(param(), value), hint);
  if (found.chi2 < best_.chi2 - 1e-6) best_ = fitter_.descend(data_, space_.bounds(), found.y);
  return found;
}

const Minimum& Profile::at(double value) {
  const Minimum& found = try_at(value);
  if (found.chi2 == kInfinity) space_.fail_unreachable(value);
  return found;
}

const std::array<double, 2>& Profile::distances_to_bounds(double value) {
  const auto [entry, is_new] = distances_.try_emplace(value);
  if (is_new) entry->second = cosmobelt::distances_to_bounds(fitter_, at(value).y, param());
  return entry->second;
}

Hypothesis Profile::hypothesis(double value) {
  return {at(value).y, space_.bounds_at(param(), value), space_.bounds(), space_.index_of(param())};
}

}  // namespace cosmobelt
