#include "theory/background.hpp"

#include <algorithm>
#include <array>
#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>

#include "theory/redshift_nodes.hpp"

namespace cosmobelt {
namespace {

using std::numbers::pi;

constexpr double kLight = 1e3 * kLightKmPerSecond;
constexpr double kNewton = 6.67428e-11;
constexpr double kBoltzmann = 1.3806504e-23;
constexpr double kPlanck = 6.62606896e-34;
constexpr double kElectronVolt = 1.602176487e-19;
constexpr double kMegaparsec = 3.085677581282e22;
constexpr double kCmbKelvin = 2.7255;
constexpr double kHubbleLength = kLight / 1e5;  // Mpc, for h = 1

constexpr double fourth(double x) { return x * x * x * x; }

constexpr double kOmegaPhotons = [] {
  const double energy =
      8 * pi * fourth(pi * kBoltzmann * kCmbKelvin) / (15 * fourth(kPlanck * kLight) / (kPlanck * kLight));
  const double critical = 3 * kLight * kLight * 1e10 / (kMegaparsec * kMegaparsec * 8 * pi * kNewton);
  return energy / critical;
}();

struct Node {
  double x;
  double weight;
};

/// Gauss-Legendre nodes for an integral over x = s^2 from `lower` to `upper`. The root spreads out
/// the radiation era, and the slow neutrinos.
template <int N>
std::array<Node, N> root_spaced_nodes(double lower, double upper) {
  using Rule = boost::math::quadrature::gauss<double, N>;
  const double middle = (std::sqrt(upper) + std::sqrt(lower)) / 2;
  const double half = (std::sqrt(upper) - std::sqrt(lower)) / 2;
  std::array<Node, N> nodes{};
  for (int i = 0; i < N; ++i) {
    const double s = middle + (i % 2 == 0 ? half : -half) * Rule::abscissa()[i / 2];
    nodes[i] = {s * s, 2 * s * half * Rule::weights()[i / 2]};
  }
  return nodes;
}

constexpr int kMomentumNodes = 30;
constexpr int kDistanceNodes = 40;
constexpr int kNearbyNodes = 16;
constexpr int kHorizonNodes = 20;

/// Momenta over temperature, weighted by q^2 / (e^q + 1).
const std::array<Node, kMomentumNodes>& fermi_dirac() {
  static const auto nodes = [] {
    auto weighted = root_spaced_nodes<kMomentumNodes>(0, 30);
    for (Node& q : weighted) q.weight *= q.x * q.x / (std::exp(q.x) + 1);
    return weighted;
  }();
  return nodes;
}

/// The sum of weight * sqrt(q^2 + y^2) over them, for y = mass over temperature. Divided by y + 3, it is smooth and
/// bounded in s = y / (y + 3), so a cubic in each of 256 cells gives it to 1e-9.
double neutrino_energy(double y) {
  constexpr int kCells = 256;
  constexpr double kScale = 3;
  static const auto table = [] {
    std::array<std::array<double, 2>, kCells + 1> values_and_steps{};
    for (int i = 0; i <= kCells; ++i) {
      const double s = static_cast<double>(i) / kCells;
      for (const Node& q : fermi_dirac()) {
        const double momentum = q.x / kScale;
        const double energy = std::hypot(momentum * (1 - s), s);
        values_and_steps.at(i)[0] += q.weight * energy;
        values_and_steps.at(i)[1] += q.weight * (s - momentum * momentum * (1 - s)) / (energy * kCells);
      }
    }
    return values_and_steps;
  }();
  const double place = kCells * y / (y + kScale);
  const int cell = std::clamp(static_cast<int>(place), 0, kCells - 1);
  const double x = place - cell;
  const auto [left, left_step] = table[cell];
  const auto [right, right_step] = table[cell + 1];
  const double rise = right - left;
  return (y + kScale) * (left + x * rise + x * (1 - x) * ((1 - x) * (left_step - rise) - x * (right_step - rise)));
}

/// Nodes in a up to redshift z, weighted by the speed of sound.
std::array<Node, kHorizonNodes> sound_nodes(double z, double omega_b) {
  auto nodes = root_spaced_nodes<kHorizonNodes>(0, 1 / (1 + z));
  for (Node& a : nodes) a.weight /= std::sqrt(3 * (1 + 0.75 * a.x * omega_b / kOmegaPhotons));
  return nodes;
}

/// A sum of weight / sqrt(rest + density * shape), for any dark energy density.
struct Integral {
  struct Term {
    double weight;
    double rest;
    double shape;
  };
  std::vector<Term> terms;

  /// The sum, and its logarithmic slope with the density.
  [[nodiscard]] std::pair<double, double> integrate(double density) const {
    double sum = 0;
    double slope = 0;
    for (const Term& term : terms) {
      const double total = term.rest + density * term.shape;
      const double part = term.weight / std::sqrt(total);
      sum += part;
      slope -= part * density * term.shape / (2 * total);
    }
    return {sum, slope / sum};
  }
};

/// Through the logarithms at the redshift nodes, and 0 at z = 0.
std::function<double(double)> interpolate_departure(const double* logarithms) {
  std::array<double, kRedshiftNodes + 1> values{};
  std::copy_n(logarithms, kRedshiftNodes, &values[1]);
  const boost::math::interpolators::cardinal_cubic_b_spline spline(values.data(), values.size(), 0.0, kRedshiftStep);
  return [spline](double z) { return std::exp(spline(std::log1p(std::log1p(z)))); };
}

}  // namespace

Neutrinos::State Neutrinos::at(const Point& point) const {
  const double ratio = point[Param::N_eff] / info(Param::N_eff).standard;
  return {0.71611 * std::pow(ratio, 0.25), point[Param::mnu] / (massive * std::pow(ratio, 0.75)), massless * ratio};
}

Background::Background(const Point& point, const Neutrinos& neutrinos)
    : Background(point, neutrinos.massive, neutrinos.at(point)) {
  if (point.departure.empty()) return;
  hubble_departure_ = interpolate_departure(point.departure.data());
  distance_departure_ = interpolate_departure(&point.departure[kRedshiftNodes]);
}

Background::Background(const Point& point, int massive, const Neutrinos::State& neutrinos)
    : omega_b_(point[Param::omega_b]),
      omega_cdm_(point[Param::omega_cdm]),
      omega_radiation_(kOmegaPhotons * (1 + neutrinos.massless * 7 / 8 * std::pow(4.0 / 11, 4.0 / 3))),
      omega_neutrino_unit_(kOmegaPhotons * massive * fourth(neutrinos.temperature) * 15 / fourth(pi)),
      mass_over_temperature_(neutrinos.mass * kElectronVolt / (kBoltzmann * neutrinos.temperature * kCmbKelvin)),
      w0_(point[Param::w0]),
      wa_(point[Param::wa]),
      omega_dark_energy_(point[Param::h] * point[Param::h] - without_dark_energy(1)) {}

Background Background::from_theta(const Point& point, const Neutrinos& neutrinos, double z_rec) {
  Background background(point, neutrinos);
  const auto tabulate = [&](const auto& nodes) {
    Integral integral;
    for (const Node& a : nodes) {
      integral.terms.push_back({a.weight, background.without_dark_energy(a.x), background.dark_energy_shape(a.x)});
    }
    return integral;
  };
  const Integral far = tabulate(root_spaced_nodes<kDistanceNodes>(1 / (1 + z_rec), 1));
  const Integral near = tabulate(sound_nodes(z_rec, background.omega_b_));
  // Newton's method on ln(distance / sound horizon) against the logarithm of the dark energy density today.
  double& density = background.omega_dark_energy_;
  if (!(density > 0)) density = 0.3;  // the point may have no h to start from
  for (int iteration = 0; iteration < 60; ++iteration) {
    const auto [distance, distance_slope] = far.integrate(density);
    const auto [horizon, horizon_slope] = near.integrate(density);
    const double miss = std::log(point[Param::theta_s_100] * distance / (100 * horizon));
    const double step = std::clamp(-miss / (distance_slope - horizon_slope), -1.0, 1.0);
    density *= std::exp(step);
    if (std::abs(step) < 1e-7) return background;
  }
  return background;  // no positive density gives this angle; the closest is returned
}

double Background::without_dark_energy(double a) const {
  return (omega_b_ + omega_cdm_) * a + omega_radiation_ +
         omega_neutrino_unit_ * neutrino_energy(a * mass_over_temperature_);
}

double Background::dark_energy_shape(double a) const {
  if (w0_ == -1 && wa_ == 0) return fourth(a);
  return std::exp((1 - 3 * (w0_ + wa_)) * std::log(a) - 3 * wa_ * (1 - a));
}

double Background::total(double a) const { return without_dark_energy(a) + omega_dark_energy_ * dark_energy_shape(a); }

double Background::h() const { return std::sqrt(total(1)); }

double Background::hubble(double z) const {
  return 100 * (1 + z) * (1 + z) * std::sqrt(total(1 / (1 + z))) * (departs() ? hubble_departure_(z) : 1);
}

double Background::comoving_distance(double z) const {
  const auto integrate = [&](const auto& nodes) {
    double sum = 0;
    for (const Node& a : nodes) sum += a.weight / std::sqrt(total(a.x));
    return kHubbleLength * sum * (departs() ? distance_departure_(z) : 1);
  };
  return z < 3 ? integrate(root_spaced_nodes<kNearbyNodes>(1 / (1 + z), 1))
               : integrate(root_spaced_nodes<kDistanceNodes>(1 / (1 + z), 1));
}

std::vector<double> Background::departure_of(const std::vector<double>& rates,
                                             const std::vector<double>& distances) const {
  std::vector<double> logarithms(2 * kRedshiftNodes);
  for (int k = 0; k < kRedshiftNodes; ++k) {
    logarithms[k] = std::log(rates.at(k) / hubble(redshift_node(k)));
    logarithms[kRedshiftNodes + k] = std::log(distances.at(k) / comoving_distance(redshift_node(k)));
  }
  return logarithms;
}

double Background::sound_horizon(double z) const {
  double sum = 0;
  for (const Node& a : sound_nodes(z, omega_b_)) sum += a.weight / std::sqrt(total(a.x));
  return kHubbleLength * sum;
}

double Background::theta_s_100(double z_rec) const { return 100 * sound_horizon(z_rec) / comoving_distance(z_rec); }

double Background::dark_energy_fraction(double z) const {
  return 1 - without_dark_energy(1 / (1 + z)) / total(1 / (1 + z));
}

double Background::matter_fraction() const {
  const double mass2 = mass_over_temperature_ * mass_over_temperature_;
  double cold = 0;  // density - 3 pressure
  for (const Node& q : fermi_dirac()) cold += q.weight * mass2 / std::sqrt(q.x * q.x + mass2);
  return (omega_b_ + omega_cdm_ + omega_neutrino_unit_ * cold) / total(1);
}

}  // namespace cosmobelt
