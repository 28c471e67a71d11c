#include "inference/gaussian.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <numbers>

namespace cosmobelt {

double chi2_quantile(double level, int dimensions) { return 2 * boost::math::gamma_p_inv(dimensions / 2.0, level); }

double chi2_p_value(double t, int dimensions) { return boost::math::gamma_q(dimensions / 2.0, t / 2); }

double normal_tail(double z) { return std::erfc(z / std::numbers::sqrt2) / 2; }

double normal_score(double tail) {
  return std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::clamp(tail, 1e-300, 1 - 1e-15));
}

double gaussian_p_value(double t, double below, double above) {
  const auto side = [t](double distance) {
    if (distance == 0) return 0.0;
    const double sigmas = std::sqrt(t) <= distance ? std::sqrt(t) : (t + distance * distance) / (2 * distance);
    return normal_tail(sigmas);
  };
  return side(below) + side(above);
}

double gaussian_critical(double level, double below, double above) {
  const auto excess = [&](double root) { return gaussian_p_value(root * root, below, above) - (1 - level); };
  return excess(0) <= 0 ? 0 : std::pow(find_root(excess, 0, 10, 1e-10), 2);
}

double share_error(double share, double trials) {
  return std::sqrt(std::max(share * (1 - share), 1 / trials) / trials);
}

double find_root(const std::function<double(double)>& f, double from, double to, double tolerance) {
  std::uintmax_t iterations = 60;
  const auto [left, right] = boost::math::tools::toms748_solve(
      f, std::min(from, to), std::max(from, to), [&](double a, double b) { return b - a <= tolerance; }, iterations);
  return (left + right) / 2;
}

}  // namespace cosmobelt
