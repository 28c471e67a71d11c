#include "inference/diagnostics.hpp"

#include "inference/gaussian.hpp"
#include "inference/neyman/distribution.hpp"

namespace cosmobelt {
namespace {

Eigen::VectorXd shares_of(const PointCounts& counts) {
  const Eigen::VectorXd histogram = total_histogram(counts);
  return histogram / histogram.sum();
}

}  // namespace

Survival noncentral_chi2(double noncentrality) {
  return [shift = std::sqrt(noncentrality)](double t) {
    return normal_tail(std::sqrt(t) - shift) + normal_tail(std::sqrt(t) + shift);
  };
}

double distance_from(const PointCounts& counts, const Survival& formula) {
  const Eigen::VectorXd shares = shares_of(counts);
  double largest = 0;
  for (int bin = 2; bin < kBins; ++bin) {
    largest = std::max(largest, std::abs(share_above(shares, bin) - formula(PointCounts::t_at(bin))));
  }
  return largest;
}

double share_within(const PointCounts& counts, double cut) {
  return 1 - share_above(shares_of(counts), get_cut_position(cut));
}

RejectionRate measure_rejection_rate(const PointCounts& counts, double cut, const std::string& ensemble) {
  constexpr double kNegligible = 1e-3;
  const double total = total_histogram(counts).sum();
  const auto failed = static_cast<double>(counts.sum(&PointCounts::Block::failed));
  const double rate = std::max(1 - share_within(counts, cut) - failed / total, 0.0);
  const double noise = share_error(rate, total);
  const auto [lowest, highest] = find_tail_limits(counts, get_cut_position(cut));
  return {rate, std::hypot(noise, highest - lowest),
          check_tail(counts, cut, std::max(noise, kNegligible), ensemble, "the chance of a rejection")};
}

Json describe_t(const PointCounts& counts, const std::map<std::string, Survival>& formulae) {
  constexpr int kShown = 60;
  const Eigen::VectorXd shares = shares_of(counts);
  const double step = std::max(PointCounts::t_at(position_with_above(shares, 2e-4)), 1.0) / kShown;
  const auto between_edges = [&](const Survival& survival) {
    std::vector<double> values(kShown);
    for (int i = 0; i < kShown; ++i) values[i] = (i == 0 ? 1 : survival(i * step)) - survival((i + 1) * step);
    return values;
  };
  Json description = {{"bin_width", step}, {"toys", between_edges([&](double t) {
                                              return share_above(shares,
                                                                 PointCounts::position_of(static_cast<float>(t)));
                                            })}};
  for (const auto& [name, formula] : formulae) description[name] = between_edges(formula);
  return description;
}

Json describe_estimates(const ToyStudy& toys, const PointCounts& counts, const Statistic& statistic) {
  constexpr int kJoined = 7;  // bins shown as one; it divides the number of inner bins
  const auto value_at = [&](double position) {
    return toys.value_of(statistic.estimate_at(static_cast<float>(position)));
  };
  const Eigen::ArrayXd shares = shares_of(counts);
  const Eigen::ArrayXd values = Eigen::ArrayXd::LinSpaced(kBins, 0.5, kBins - 0.5).unaryExpr(value_at);
  const double mean = (shares * values).sum();
  const double variance = (shares * (values - mean).square()).sum();
  Json description = {
      {"mean", mean},
      {"sigma", std::sqrt(variance)},
      {"skewness", variance > 0 ? (shares * (values - mean).cube()).sum() / std::pow(variance, 1.5) : 0},
      {"share_below", shares[0]},
      {"share_above", shares[kBins - 1]},
      {"edges", Json::array({value_at(1)})}};
  for (int bin = 1; bin < kBins - 1; bin += kJoined) {
    description["shares"].push_back(shares.segment(bin, kJoined).sum());
    description["edges"].push_back(value_at(bin + kJoined));
  }
  return description;
}

}  // namespace cosmobelt
