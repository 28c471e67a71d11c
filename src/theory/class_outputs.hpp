// The CLASS worker's own settings. Each is off by default, so that cache entries without it stay valid.
#pragma once

#include <array>
#include <cmath>

namespace cosmobelt {

/// `yes` adds z_star and theta_star_100 to the derived parameters. As in CAMB, z_star is the redshift at which the
/// optical depth without reionization is 1.
constexpr const char* kThetaStarKey = "output_theta_star";

/// `yes` adds a column for each of kGrowthNames to the background table, with kGrowthNodeCount rows.
constexpr const char* kGrowthKey = "output_growth";

/// `yes` gives every flat model the same multipole grid. CLASS multiplies l_linstep by a ratio of distances that is 1
/// up to numerical error, and truncates the product, so its step otherwise alternates between l_linstep and one less.
constexpr const char* kFixedGridKey = "fixed_l_grid";

/// Linear sigma8(z) and f sigma8 = d sigma8 / d ln a, for all matter and for baryons plus cold dark matter.
constexpr std::array kGrowthNames = {"sigma8", "f_sigma8", "sigma8_cb", "f_sigma8_cb"};

constexpr int kGrowthNodeCount = 16;
constexpr double kMaxGrowthRedshift = 3;

/// The nodes are uniform in ln(1 + z), from 0 to kMaxGrowthRedshift. Stored training sets depend on them.
inline double get_growth_redshift(int index) {
  return std::expm1(std::log1p(kMaxGrowthRedshift) * index / (kGrowthNodeCount - 1));
}

}  // namespace cosmobelt
