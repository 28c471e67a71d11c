// CLs limits (Read, J. Phys. G 28, 2693), and the limits to expect if the truth is on the bound.
#pragma once

#include "inference/neyman/toy_curve.hpp"
#include "inference/toys/toy_study.hpp"

namespace cosmobelt {

/// The toys of one hypothesis, counted by the one-sided t.
struct OneSidedEnsemble {
  const ToyStudy& toys;
  Statistic statistic;
  const PointCounts& counts;
};

/// CLs at one tested value.
class ClsPoint {
 public:
  /// `signal` is generated at the tested value, which `at` describes, and `background` on the bound. Where few of
  /// their toys exceed the observed t, importance sampling measures the tail if the likelihood allows it.
  ClsPoint(const Json& at, const OneSidedEnsemble& signal, const OneSidedEnsemble& background);

  [[nodiscard]] std::uint64_t toys() const { return toy_count_; }

  /// Keys for a row of the summary's `belt`.
  [[nodiscard]] const Json& to_json() const { return row_; }

  /// For the observed data or, with an index into kBandSigmas, for that quantile of the background.
  [[nodiscard]] CurveSample make_sample(double value, double level, std::optional<std::size_t> band_index) const;

 private:
  struct Ratio {
    Replicas replicas;
    TailLimits limits;
    double signal_tail_count;  ///< effective toys
    double floor;              ///< what the allowance alone gives
  };

  void add_expected_ratios(const PointCounts& signal, const PointCounts& background, double allowance);

  std::uint64_t toy_count_;
  Ratio observed_;
  std::vector<Ratio> expected_;
  std::string invalid_toys_problem_;
  Json row_;
};

ToyCriterion make_cls_criterion(const std::map<double, ClsPoint>& points, double level,
                                std::optional<std::size_t> band_index = std::nullopt);

}  // namespace cosmobelt
