// What the toys of one hypothesis say about t, each number with its Monte Carlo error.
#pragma once

#include "inference/toys/tally.hpp"

namespace cosmobelt {

/// Entry 0 is from the toys as they are, the others from resampled blocks. All hypotheses share the resampling.
using Replicas = Eigen::ArrayXd;
constexpr int kReplicas = 201;
constexpr int kBins = PointCounts::kBins;

/// The standard deviation of all but entry 0.
double spread(const Replicas& replicas);

Eigen::VectorXd total_histogram(const PointCounts& counts);

/// One column a replica.
Eigen::MatrixXd resampled_histograms(const PointCounts& counts);

/// The replicas of a sum, from its part in each block.
Replicas resample_sum(const Eigen::VectorXd& block_sums);

/// The share of a histogram at or above a fractional bin position.
double share_above(const Eigen::Ref<const Eigen::VectorXd>& histogram, double position);

/// The highest position with `count` toys at or above it.
double position_with_above(const Eigen::Ref<const Eigen::VectorXd>& histogram, double count);

/// The fraction of toys at or above a fractional bin position, as limits: toys that failed or were stopped by the
/// emulator's domain may belong on its other side.
struct TailLimits {
  double lowest;
  double highest;
};

/// With `is_one_sided`, toys at t = 0 stay there, since their estimate lies on the other side of the tested value.
TailLimits find_tail_limits(const PointCounts& counts, double position, bool is_one_sided = false);

/// "3 of 20000 toys failed and 41 were stopped by the emulator's edge".
std::string describe_invalid_toys(const PointCounts& counts);

/// The validation failure for such toys. `ensemble` says which they are, and `quantity` what they move.
std::string make_invalid_toys_problem(const std::string& invalid_toys, const std::string& ensemble,
                                      const std::string& quantity);

/// That failure, if they could move the fraction of toys with t above `cut` by more than `tolerance`.
std::optional<std::string> check_tail(const PointCounts& counts, double cut, double tolerance,
                                      const std::string& ensemble, const std::string& quantity);

/// The fractional bin position of a cut on t. Ties with t = 0 are below every cut.
double get_cut_position(double cut);

class Distribution {
 public:
  /// Stands for a critical value that the toys do not reach, so that everything is accepted.
  static constexpr double kUnreached = 1e6;

  /// `allowance` is added to every p-value, and so taken from every level's complement.
  Distribution(const PointCounts& counts, std::vector<double> levels, double allowance = 0);

  [[nodiscard]] const PointCounts& counts() const { return *counts_; }
  [[nodiscard]] std::uint64_t toys() const { return toys_; }
  [[nodiscard]] const Replicas& p_value() const { return p_value_; }
  [[nodiscard]] const Replicas& critical(std::size_t level) const { return critical_[level]; }

  /// A row of the summary's `belt`.
  [[nodiscard]] Json to_json(const Json& at) const;

  /// Adds, by kind, the reasons not to quote it: too few toys, or too many that failed or met the emulator's edge.
  void add_problems(const Json& at, std::map<std::string, std::string>& first_of_kind) const;

 private:
  const PointCounts* counts_;
  std::vector<double> levels_;
  double allowance_;
  std::uint64_t toys_;
  Replicas p_value_;
  std::vector<Replicas> critical_;
};

/// "w0 = -1, wa = 0".
std::string describe_point(const Json& at);

}  // namespace cosmobelt
