#include "train/design.hpp"

#include <boost/random/sobol.hpp>
#include <random>

namespace cosmobelt {
namespace {

constexpr double kRoughRecombination = 1089;  // it decides which points are drawn, so stored training sets depend on it

/// `stretch` above 1 puts some points on the faces of the box, where fits end and networks err most.
template <class Generator>
Point draw(const Recipe& recipe, const SampleRegion& region, Generator& generator, double stretch) {
  for (int attempt = 0; attempt < 10000; ++attempt) {
    Point point = standard_point(recipe.domain);
    for (const Axis& axis : region.sampling) {
      if (std::ranges::contains(region.fixed, axis.param)) continue;
      const double uniform = static_cast<double>(generator() >> 11U) * 0x1p-53;
      point[axis.param] = axis.to_value(std::clamp(stretch * (2 * uniform - 1), -1.0, 1.0));
    }
    for (const Shear& shear : region.shears) {
      point[shear.param] += shear.slope * (point[shear.driver] - standard_point(recipe.domain)[shear.driver]);
    }
    for (const Axis& axis : region.sampling) {
      point[axis.param] =
          std::stod(fmt::format("{:.8g}", point[axis.param]));  // so that every machine asks for the same runs
    }
    point[Param::ln_A_s_1e10] = point[Param::ln_A_s_damped] + 2 * point[Param::tau_reio];
    if (!contains(recipe.domain, point)) continue;
    if (recipe.hubble.contains(Background::from_theta(point, recipe.class_model.neutrinos, kRoughRecombination).h())) {
      return point;
    }
  }
  recipe.root.fail(fmt::format(
      "the region '{}' holds no point inside the domain with w0 + wa <= {} and h in range; correct its ranges",
      region.name, kMaxEarlyW));
}

}  // namespace

std::vector<DesignPoint> make_design(const Recipe& recipe) {
  std::vector<DesignPoint> design;
  for (int r = 0; r < std::ssize(recipe.regions); ++r) {
    const SampleRegion& region = recipe.regions[r];
    boost::random::sobol sobol(region.sampling.size() - region.fixed.size());
    for (int i = 0; i < region.runs; ++i) design.push_back({draw(recipe, region, sobol, 1.08), false, r});
    std::mt19937_64 uniform(r + 1);
    for (int i = 0; i < region.held_out; ++i) design.push_back({draw(recipe, region, uniform, 1), true, r});
    for (const Point& point : region.listed) design.push_back({point, true, r});
  }
  return design;
}

}  // namespace cosmobelt
