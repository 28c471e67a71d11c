#include "theory/emulator.hpp"

#include <algorithm>

namespace cosmobelt {

Domain Emulator::joint_domain() const {
  Domain joint = domain;
  if (!tensors) return joint;
  for (Axis& axis : joint) {
    const Axis* other = find_axis(tensors->domain, axis.param);
    if (other == nullptr) continue;
    axis.lower = std::max(axis.lower, other->lower);
    axis.upper = std::min(axis.upper, other->upper);
  }
  joint.push_back({Param::r, -0.5, 1});  // spectra are linear in r, so a study may lift its bound at 0
  joint.push_back(*find_axis(tensors->domain, Param::n_t));
  return joint;
}

Eigen::MatrixXd Emulator::inputs(std::span<const Point> points) const {
  Domain axes = domain;
  std::erase_if(axes, [&](const Axis& a) {
    return !dark_energy_redshifts.empty() && (a.param == Param::w0 || a.param == Param::wa);
  });
  Eigen::MatrixXd x(axes.size() + dark_energy_redshifts.size(), points.size());
  double* next = x.data();
  for (const Point& point : points) {
    for (const Axis& axis : axes) *next++ = axis.to_unit(point[axis.param]);
    if (dark_energy_redshifts.empty()) continue;
    const Background background(point, class_model.neutrinos);
    for (const double z : dark_energy_redshifts) *next++ = background.dark_energy_fraction(z);
  }
  return x;
}

Eigen::MatrixXd Emulator::expansion_inputs(std::span<const Point> points) const {
  Domain axes = domain;
  std::erase_if(axes, [](const Axis& a) {
    return a.param == Param::ln_A_s_damped || a.param == Param::n_s || a.param == Param::tau_reio;
  });
  return Eigen::MatrixXd::NullaryExpr(std::ssize(axes), std::ssize(points), [&](Eigen::Index a, Eigen::Index i) {
    return axes[a].to_unit(points[i][axes[a].param]);
  });
}

Eigen::VectorXd Emulator::epoch_terms(const Point& point) const {
  std::vector<double> x = {1};
  for (const Param param : {Param::omega_b, Param::omega_cdm, Param::mnu, Param::N_eff}) {
    if (const Axis* axis = find_axis(domain, param)) {
      x.push_back(Axis{param, axis->lower, axis->upper}.to_unit(point[param]));
    }
  }
  std::vector<double> terms;
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      for (std::size_t k = 0; k <= j; ++k) terms.push_back(x[i] * x[j] * x[k]);
    }
  }
  if (!dark_energy_redshifts.empty()) {
    // Early dark energy has terms of its own, in what it adds to ln H^2, so that it cannot bend the cubic.
    const double early =
        std::isnan(point[Param::h])
            ? 0
            : -std::log1p(-Background(point, class_model.neutrinos).dark_energy_fraction(kRecombination));
    x.insert(x.end(), {early, point[Param::w0] + point[Param::wa]});
    for (const double factor : x) terms.push_back(early * factor);
  }
  return Eigen::Map<Eigen::VectorXd>(terms.data(), std::ssize(terms));
}

double Emulator::solve_for_h(Point& point) const {
  constexpr int kMaxRounds = 8;  // early dark energy moves recombination, which moves h, which sets early dark energy
  point[Param::h] = std::numeric_limits<double>::quiet_NaN();
  point.departure.clear();
  Eigen::Vector2d z = epochs * epoch_terms(point);
  for (int round = 0; round < kMaxRounds; ++round) {
    point[Param::h] = Background::from_theta(point, class_model.neutrinos, z[0]).h();
    const Eigen::Vector2d before = std::exchange(z, epochs * epoch_terms(point));
    if (std::abs(z[0] - before[0]) < 1e-8) break;
  }
  return z[1];
}

void Emulator::derive_backgrounds(std::span<Point> points) const {
  using enum Param;
  const Eigen::MatrixXd learnt =
      expansion ? DeviceNetwork(*expansion, Device::cpu)(expansion_inputs(points)) : Eigen::MatrixXd();
  for (Eigen::Index i = std::ssize(points) - 1; i >= 0; --i) {
    Point& point = points[i];
    const Point& last = points.back();
    const auto differs = [&](Param param) { return point[param] != last[param]; };
    if (&point == &last || expansion ||
        std::ranges::any_of(std::array{omega_b, omega_cdm, theta_s_100, mnu, w0, wa, N_eff}, differs)) {
      const double z_drag = solve_for_h(point);
      const auto factor = [&](int row) { return expansion ? std::exp(learnt(row, i)) : 1; };
      point[h] *= factor(0);
      const Background background(point, class_model.neutrinos);
      point[Omega_m] = background.matter_fraction() * factor(1);
      point[r_d] = background.sound_horizon(z_drag) * factor(2);
      if (expansion) point.departure.assign(learnt.col(i).begin() + 3, learnt.col(i).end());
    } else {
      for (const Param param : {h, Omega_m, r_d}) point[param] = last[param];
    }
    point.complete();
  }
}

bool Emulator::covers_expansion(const Point& point) const {
  constexpr double kMostMatter = 0.95;  // nearer to 1, no dark energy density gives the point's theta_s
  return hubble.contains(point[Param::h]) && point[Param::Omega_m] < kMostMatter;
}

}  // namespace cosmobelt
