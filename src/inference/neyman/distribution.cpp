#include "inference/neyman/distribution.hpp"

#include <random>

namespace cosmobelt {
namespace {

using Block = PointCounts::Block;
constexpr int kBlocks = PointCounts::kBlocks;
constexpr const char* kInvalidToysRemedy =
    "add data on the parameters that these leave free, narrow the scan, or train a wider emulator";

/// How often each block counts in each replica.
const Eigen::MatrixXd& block_weights() {
  static const Eigen::MatrixXd all = [] {
    Eigen::MatrixXd weights = Eigen::MatrixXd::Zero(kBlocks, kReplicas);
    weights.col(0).setOnes();
    std::mt19937_64 generator(1);  // NOLINT(bugprone-random-generator-seed): errors must be reproducible
    for (int r = 1; r < kReplicas; ++r) {
      for (int draw = 0; draw < kBlocks; ++draw) ++weights(static_cast<Eigen::Index>(generator() % kBlocks), r);
    }
    return weights;
  }();
  return all;
}

Eigen::VectorXd as_vector(const PointCounts::Histogram& histogram) {
  return Eigen::Map<const Eigen::VectorX<std::uint32_t>>(histogram.data(), kBins).cast<double>();
}

Eigen::MatrixXd histograms(const PointCounts& counts) {
  Eigen::MatrixXd matrix(kBins, kBlocks);
  for (int b = 0; b < kBlocks; ++b) matrix.col(b) = as_vector(counts.blocks[b].histogram);
  return matrix;
}

/// The largest observed t for which p = (1 + exceeding) / (toys + 1) stays above 1 - level.
double critical_value(const Eigen::VectorXd& histogram, double level) {
  const double needed = std::floor((1 - level) * (histogram.sum() + 1) + 1e-9);
  if (histogram[kBins - 1] >= needed) return Distribution::kUnreached;
  return PointCounts::t_at(position_with_above(histogram, needed - 0.5));
}

}  // namespace

double spread(const Replicas& replicas) {
  const auto values = replicas.tail(replicas.size() - 1);
  return std::sqrt((values - values.mean()).square().sum() / static_cast<double>(values.size() - 1));
}

Eigen::VectorXd total_histogram(const PointCounts& counts) {
  Eigen::VectorXd total = Eigen::VectorXd::Zero(kBins);
  for (const Block& block : counts.blocks) total += as_vector(block.histogram);
  return total;
}

Eigen::MatrixXd resampled_histograms(const PointCounts& counts) { return histograms(counts) * block_weights(); }

Replicas resample_sum(const Eigen::VectorXd& block_sums) { return block_weights().transpose() * block_sums; }

double share_above(const Eigen::Ref<const Eigen::VectorXd>& histogram, double position) {
  position = std::clamp<double>(position, 0, kBins);
  const int bin = std::min(static_cast<int>(position), kBins - 1);
  return (histogram.tail(kBins - bin).sum() - (position - bin) * histogram[bin]) / histogram.sum();
}

double position_with_above(const Eigen::Ref<const Eigen::VectorXd>& histogram, double count) {
  for (int bin = kBins - 1; bin >= 0; count -= histogram[bin--]) {
    if (histogram[bin] >= count) return bin + 1 - count / histogram[bin];
  }
  return 0;
}

double get_cut_position(double cut) { return std::max(PointCounts::position_of(static_cast<float>(cut)), 1.0F); }

TailLimits find_tail_limits(const PointCounts& counts, double position, bool is_one_sided) {
  const auto count_above = [](const Eigen::VectorXd& histogram, double from) {
    return histogram.sum() == 0 ? 0 : histogram.sum() * share_above(histogram, from);
  };
  const Eigen::VectorXd all = total_histogram(counts);
  const Eigen::VectorXd free = as_vector(counts.free_at_edge);
  const double above = count_above(all, position);
  const double may_fall =
      static_cast<double>(counts.sum(&Block::failed)) + count_above(as_vector(counts.conditional_at_edge), position);
  const double may_rise = std::max(count_above(free, is_one_sided ? 1 : 0) - count_above(free, position), 0.0);
  return {std::max(above - may_fall, 0.0) / all.sum(), (above + may_rise) / all.sum()};
}

std::string describe_invalid_toys(const PointCounts& counts) {
  return fmt::format("{} of {} toys failed and {} were stopped by the emulator's edge", counts.sum(&Block::failed),
                     total_histogram(counts).sum(), counts.sum(&Block::at_edge));
}

std::string make_invalid_toys_problem(const std::string& invalid_toys, const std::string& ensemble,
                                      const std::string& quantity) {
  return fmt::format("{}: {}, enough to move {}; {}", ensemble, invalid_toys, quantity, kInvalidToysRemedy);
}

std::optional<std::string> check_tail(const PointCounts& counts, double cut, double tolerance,
                                      const std::string& ensemble, const std::string& quantity) {
  const auto [lowest, highest] = find_tail_limits(counts, get_cut_position(cut));
  if (highest - lowest <= tolerance) return std::nullopt;
  return make_invalid_toys_problem(describe_invalid_toys(counts), ensemble, quantity);
}

Distribution::Distribution(const PointCounts& counts, std::vector<double> levels, double allowance)
    : counts_(&counts), levels_(std::move(levels)), allowance_(allowance) {
  const Replicas totals = resample_sum(histograms(counts).colwise().sum().transpose());
  toys_ = static_cast<std::uint64_t>(totals[0]);
  const Eigen::VectorXd exceeding =
      Eigen::VectorXd::NullaryExpr(kBlocks, [&](Eigen::Index b) { return counts.blocks[b].exceeding; });
  p_value_ = ((1 + resample_sum(exceeding)) / (1 + totals) + allowance).min(1);
  if (levels_.empty()) return;
  const Eigen::MatrixXd resampled = resampled_histograms(counts);
  for (const double level : levels_) {
    critical_.emplace_back(Replicas::NullaryExpr(
        kReplicas, [&](Eigen::Index r) { return critical_value(resampled.col(r), level + allowance); }));
  }
}

Json Distribution::to_json(const Json& at) const {
  Json critical = Json::array();
  for (std::size_t l = 0; l < levels_.size(); ++l) {
    const bool reached = critical_[l][0] < kUnreached;
    critical.push_back({{"level", levels_[l]},
                        {"t", reached ? Json(critical_[l][0]) : Json()},
                        {"error", reached ? Json(spread(critical_[l])) : Json()}});
  }
  const std::uint64_t exceeding = counts_->sum(&Block::exceeding);
  const std::uint64_t failed = counts_->sum(&Block::failed);
  const auto total = static_cast<double>(toys_ + 1);
  return {
      {"at", at},
      {"toys", toys_},
      {"failed", failed},
      {"at_edge", counts_->sum(&Block::at_edge)},
      {"rescued", counts_->sum(&Block::rescued)},
      {"exceeding", exceeding},
      {"p_value", p_value_[0]},
      {"p_value_error", exceeding == 0 ? 1 / total : spread(p_value_)},
      {"p_value_if_failed_are_low", std::min(static_cast<double>(1 + exceeding - failed) / total + allowance_, 1.0)},
      {"critical", critical}};
}

void Distribution::add_problems(const Json& at, std::map<std::string, std::string>& first_of_kind) const {
  const Eigen::VectorXd all = total_histogram(*counts_);
  const std::uint64_t failures = counts_->sum(&Block::failed);
  const Eigen::VectorXd failed = static_cast<double>(failures) * Eigen::VectorXd::Unit(kBins, kBins - 1);
  const std::string where = describe_point(at);
  for (std::size_t l = 0; l < levels_.size(); ++l) {
    const double critical = critical_[l][0];
    const auto moves = [&](const Eigen::VectorXd& toys, int bin) {
      const Eigen::VectorXd moved = all - toys + toys.sum() * Eigen::VectorXd::Unit(kBins, bin);
      return std::abs(critical_value(moved, levels_[l] + allowance_) - critical) > spread(critical_[l]);
    };
    if (moves(failed, 0)) {
      first_of_kind.try_emplace("failed", fmt::format("{} fits failed at {}, enough to move the critical value; {}",
                                                      failures, where, kInvalidToysRemedy));
    } else if (critical == kUnreached) {
      first_of_kind.try_emplace("few",
                                fmt::format("{} toys are too few for level {}; raise `toys`", toys_, levels_[l]));
    }
    if (moves(as_vector(counts_->free_at_edge), kBins - 1) || moves(as_vector(counts_->conditional_at_edge), 0)) {
      first_of_kind.try_emplace(
          "edge",
          fmt::format("{} toys at {} were stopped by the emulator's edge, enough to move the critical value; {}",
                      counts_->sum(&Block::at_edge), where, kInvalidToysRemedy));
    }
  }
}

std::string describe_point(const Json& at) {
  std::string text;
  for (const auto& [name, value] : at.items()) {
    text += fmt::format("{}{} = {:.6g}", text.empty() ? "" : ", ", name, value.get<double>());
  }
  return text;
}

}  // namespace cosmobelt
