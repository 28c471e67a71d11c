#include "inference/intervals.hpp"

#include <Eigen/Cholesky>

#include "inference/gaussian.hpp"

namespace cosmobelt {
namespace {

End crossing(const std::function<double(double)>& excess, double from, double to) {
  const double value = find_root(excess, from, to, 1e-5 * (to - from));
  const double left = std::max(from, value - 0.05 * (to - from));
  const double right = std::min(to, value + 0.05 * (to - from));
  return {value, Limit::crossing, (excess(right) - excess(left)) / (right - left)};
}

}  // namespace

std::vector<Piece> accepted_pieces(const std::function<double(double)>& excess, const std::vector<double>& nodes,
                                   const Range& range, const std::function<bool(double)>& accepts) {
  std::vector<Piece> pieces;
  const End last{nodes.back(), range.above};
  bool inside = false;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if ((accepts ? accepts(nodes[i]) : excess(nodes[i]) <= 0) == inside) continue;
    const End end = i == 0 ? End{nodes[0], range.below} : crossing(excess, nodes[i - 1], nodes[i]);
    inside = !inside;
    if (inside) pieces.push_back({end, last});
    if (!inside) pieces.back().upper = end;
  }
  return pieces;
}

Interval graphical_interval(Profile& profile, double level) {
  const double cut = chi2_quantile(level, 1);
  return {"graphical", level,
          accepted_pieces([&](double value) { return profile.t(value) - cut; }, profile.nodes(), profile.scanned())};
}

double bounded_gaussian_cut(Profile& profile, double level, double value) {
  const auto [below, above] = profile.distances_to_bounds(value);
  return gaussian_critical(level, below, above);
}

Interval boundary_corrected_interval(Profile& profile, double level) {
  constexpr double kTie = 1e-6;
  const auto excess = [&](double value) {
    return profile.t(value) - bounded_gaussian_cut(profile, level, value) - kTie;
  };
  // The cut rises with the distance to the bounds, so most nodes need no Asimov fit.
  const auto [lower, upper] = profile.allowed().model_bounds();
  const double lowest = gaussian_critical(level, std::isinf(lower) ? kInfinity : 0, std::isinf(upper) ? kInfinity : 0);
  const double highest = gaussian_critical(level, kInfinity, kInfinity);
  const auto accepts = [&](double value) {
    const double t = profile.t(value) - kTie;
    return t <= lowest || (t <= highest && excess(value) <= 0);
  };
  return {"boundary_corrected", level, accepted_pieces(excess, profile.nodes(), profile.scanned(), accepts)};
}

std::optional<Parabola> fit_parabola(const std::vector<double>& scan, const std::function<double(std::size_t)>& t) {
  const double middle = (scan.front() + scan.back()) / 2;
  const double half = (scan.back() - scan.front()) / 2;
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
  Eigen::Vector3d moments = Eigen::Vector3d::Zero();
  for (std::size_t i = 0; i < scan.size(); ++i) {
    const double x = (scan[i] - middle) / half;
    const Eigen::Vector3d powers(1, x, x * x);
    normal += powers * powers.transpose();
    moments += powers * t(i);
  }
  const Eigen::Vector3d c = normal.ldlt().solve(moments);
  if (scan.size() < 3 || !(c[2] > 0)) return std::nullopt;
  return Parabola{middle - half * c[1] / (2 * c[2]), half / std::sqrt(c[2])};
}

double Parabola::excess(const Range& allowed, double level, double value) const {
  const auto [lower, upper] = allowed.model_bounds();
  const double t =
      (std::pow(value - vertex, 2) - std::pow(std::clamp(vertex, lower, upper) - vertex, 2)) / (sigma * sigma);
  return t - gaussian_critical(level, (value - lower) / sigma, (upper - value) / sigma);
}

Interval parabola_interval(const Parabola& parabola, const Range& allowed, double level) {
  const auto [lower, upper] = allowed.model_bounds();
  const double best = std::clamp(parabola.vertex, lower, upper);
  const auto excess = [&](double value) { return parabola.excess(allowed, level, value); };
  const std::vector nodes = {std::max(lower, best - 10 * parabola.sigma), best,
                             std::min(upper, best + 10 * parabola.sigma)};
  std::vector<double> fine;
  for (int i = 0; i <= 200; ++i) {
    fine.push_back(i < 100 ? std::lerp(nodes[0], nodes[1], i / 100.0) : std::lerp(nodes[1], nodes[2], i / 100.0 - 1));
  }
  return {"parabola", level, accepted_pieces(excess, fine, {nodes[0], nodes[2], Limit::bound, Limit::bound})};
}

const char* name_of(Limit kind) {
  return std::array{"crossing", "bound", "scan_limit", "emulator_edge"}.at(static_cast<int>(kind));
}

Json to_json(const Interval& interval) {
  Json pieces = Json::array();
  for (const auto& [lower, upper] : interval.pieces) {
    pieces.push_back({{"lower", lower.value},
                      {"upper", upper.value},
                      {"lower_kind", name_of(lower.kind)},
                      {"upper_kind", name_of(upper.kind)},
                      {"lower_error", lower.error},
                      {"upper_error", upper.error},
                      {"lower_active_bounds", lower.active_bounds},
                      {"upper_active_bounds", upper.active_bounds}});
  }
  return {{"method", interval.method}, {"level", interval.level}, {"pieces", pieces}};
}

}  // namespace cosmobelt
