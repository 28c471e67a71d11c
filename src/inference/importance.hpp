// Tail probabilities by importance sampling (after Berns, arXiv:2303.11290).
//
// Toys are drawn from a mixture of the null and of copies shifted towards the tail. The compressed data are Gaussian,
// so each toy's weight is exact, whatever the shifts; good shifts only make the error small.
#pragma once

#include "inference/neyman/distribution.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

struct Shift {
  Eigen::VectorXd step;  ///< of the mocks' mean
  Eigen::VectorXd y;     ///< the best fit to the shifted mean
};

/// Shifts whose noiseless data have the statistic's observed value, in the directions by which the toys of its
/// hypothesis get far. They find every tail, also where parameters are undefined at the null.
std::vector<Shift> find_shifts(const ToyStudy& toys, const Statistic& statistic, std::size_t shift_count);

struct TailEstimate {
  std::uint64_t toys;
  double p_value;
  double error;
  double effective_toys;  ///< of those that exceed
  double in_doubt;        ///< the weight of toys that failed, or that a wider emulator could move across the observed t
  Replicas replicas;      ///< of the p-value
};

TailEstimate sample_tail(const ToyStudy& toys, const Statistic& statistic, const std::vector<Shift>& shifts,
                         std::uint64_t count);

}  // namespace cosmobelt
