// The redshifts at which CLASS reports the expansion history: even in ln(1 + ln(1 + z)), from 0.07 to 2000.
#pragma once

#include <cmath>

namespace cosmobelt {

constexpr int kRedshiftNodes = 32;
constexpr double kRedshiftStep = 0.06725;

inline double redshift_node(int k) { return std::expm1(std::expm1((k + 1) * kRedshiftStep)); }

}  // namespace cosmobelt
