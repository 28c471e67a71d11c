// The Neyman construction with the estimate as its statistic.
#pragma once

#include "inference/neyman/toy_curve.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

/// Bins for the estimate between two values, within the bounds.
Statistic make_estimate_statistic(const ToyStudy& toys, const Profile& profile, std::size_t hypothesis, double lower,
                                  double upper);

/// The same for the scan, and as much again on either side.
Statistic estimate_statistic(const ToyStudy& toys, const Profile& profile, std::size_t hypothesis);

struct EstimateCounts {
  Statistic bins;
  const PointCounts& counts;
};

/// The toys' estimates at one tested value.
class EstimatePoint {
 public:
  /// `whole` should span their distribution. Tails are counted in `near_observed`, if it is given, and else in `whole`.
  /// Only a point without it can ask to be measured again, with finer bins.
  EstimatePoint(const ToyStudy& toys, const Profile& profile, double value, const EstimateCounts& whole,
                const std::optional<EstimateCounts>& near_observed = std::nullopt);

  [[nodiscard]] std::uint64_t toys() const { return toy_count_; }

  /// The central share `level` of the estimates.
  [[nodiscard]] std::array<double, 2> find_central_range(double level) const;

 private:
  friend class EstimateBelt;

  [[nodiscard]] double get_value(double position) const;
  [[nodiscard]] double get_position(double value) const;
  void smooth_density();

  const ToyStudy* toys_;
  Statistic bins_;
  Eigen::MatrixXd histograms_;  ///< one column a replica
  std::uint64_t toy_count_;
  double failed_fraction_;  ///< failed toys stand in the last bin, and count against every side
  double edge_fraction_;
  std::array<bool, 2> ends_on_bound_;  ///< whether the first and the last bin hold just the toys on a bound
  std::array<Replicas, 2> tails_;      ///< p-values: for an estimate as low as the observed one, and as high
  double sigma_in_bins_;
  bool is_saturated_;
  bool needs_finer_bins_;
  Eigen::MatrixXd densities_;  ///< per unit of the parameter, in groups of inner bins; one column a replica
  std::string invalid_toys_problem_;
};

class EstimateBelt {
 public:
  EstimateBelt(const std::map<double, EstimatePoint>& points, double observed, double allowance)
      : points_(points), observed_(observed), allowance_(allowance) {}

  /// `ordering` is central, upper or likelihood_ratio.
  [[nodiscard]] ToyCriterion make_criterion(const std::string& ordering, double level);

 private:
  [[nodiscard]] std::vector<Replicas> compute_likelihood_ratio_p_values() const;

  const std::map<double, EstimatePoint>& points_;
  double observed_;
  double allowance_;
  std::vector<Replicas> likelihood_ratio_p_values_;  ///< computed when first needed
};

}  // namespace cosmobelt
