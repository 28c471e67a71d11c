#include "inference/importance.hpp"

#include <numeric>

#include "io/draws.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

constexpr std::uint64_t kFirstSearchToy = 7 * ToyStudy::kFirstPilotToy;
constexpr std::uint64_t kFirstTailToy = 8 * ToyStudy::kFirstPilotToy;

}  // namespace

std::vector<Shift> find_shifts(const ToyStudy& toys, const Statistic& statistic, std::size_t shift_count) {
  constexpr std::size_t kPilotsPerShift = 360;
  constexpr double kMaxShift = 30;  // sigma; weights stay within the range of a double
  const std::size_t point = statistic.hypothesis;
  std::vector<kernel::ToyResult> results(kPilotsPerShift * shift_count);
  std::vector<kernel::ToyPoints> fits(results.size());
  toys.run(point, kFirstSearchToy, results, fits);
  std::vector<std::size_t> order(results.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return results[i].failed() ? 0 : statistic.evaluate(results[i]); });

  const Eigen::VectorXd origin = toys.mean_at(toys.hypothesis(point).truth);
  const auto mean_at = [&](const float* y) { return toys.mean_at(toys.compiled().coordinates(y)); };
  std::vector<Shift> shifts(shift_count);
  parallel_for(shift_count, toys.threads(), [&](std::size_t k) {
    kernel::ToyPoints ends = fits[order[k]];
    kernel::ToyResult result = results[order[k]];
    // The gradient of t in the data is 2 (m_free - m_conditional). Each round takes the shortest step at which the
    // linearised t has the observed value (Hasofer and Lind).
    Eigen::VectorXd step;
    for (int round = 0; round < 4; ++round) {
      const Eigen::VectorXd gradient = 2 * (mean_at(ends.free) - mean_at(ends.conditional));
      const double length = round == 0 ? std::sqrt(statistic.observed)
                                       : (statistic.observed - result.t + gradient.dot(step)) / gradient.norm();
      if (!std::isfinite(length)) break;
      step = gradient.normalized() * std::clamp(length, 0.0, kMaxShift);
      toys.run_about(point, origin + step, false, 0, {&result, 1}, {&ends, 1});
      shifts[k] = {step, toys.compiled().coordinates(ends.free)};
    }
  });
  return shifts;
}

TailEstimate sample_tail(const ToyStudy& toys, const Statistic& statistic, const std::vector<Shift>& shifts,
                         std::uint64_t count) {
  constexpr std::uint64_t kBatch = 4096;
  const std::size_t point = statistic.hypothesis;
  const Eigen::VectorXd origin = toys.mean_at(toys.hypothesis(point).truth);
  // An eighth of the components are unshifted, which caps every weight at 8.
  Eigen::MatrixXd steps = Eigen::MatrixXd::Zero(origin.size(), std::ssize(shifts) + (std::ssize(shifts) + 6) / 7);
  for (Eigen::Index k = 0; const Shift& shift : shifts) steps.col(k++) = shift.step;
  const Eigen::ArrayXd half_lengths = steps.colwise().squaredNorm().transpose() / 2;
  const std::uint64_t each = (count / steps.cols() / PointCounts::kBlocks + 1) * PointCounts::kBlocks;

  Eigen::Array3Xd sums = Eigen::Array3Xd::Zero(3, steps.cols());  // of weights, their squares, and weights in doubt
  Eigen::MatrixXd block_sums = Eigen::MatrixXd::Zero(PointCounts::kBlocks, steps.cols());
  parallel_for(steps.cols(), toys.threads(), [&](std::size_t component) {
    const auto k = static_cast<Eigen::Index>(component);
    for (std::uint64_t done = 0; done < each; done += kBatch) {
      const std::uint64_t first = kFirstTailToy + component * each + done;
      std::vector<kernel::ToyResult> results(std::min(kBatch, each - done));
      toys.run_about(point, origin + steps.col(k), true, first, results, {});
      for (std::size_t i = 0; i < results.size(); ++i) {
        const std::uint32_t flags = results[i].flags;
        const bool exceeds = statistic.evaluate(results[i]) >= statistic.observed - kernel::kTieTolerance;
        const bool in_doubt =
            (flags & (kernel::kFailed | (exceeds ? kernel::kConditionalAtEdge : kernel::kFreeAtEdge))) != 0;
        if (!exceeds && !in_doubt) continue;
        const Eigen::VectorXd x =
            steps.col(k) + normal_draws({toys.model().study().seed, first + i, kernel::kMockStream}, origin.size());
        const double weight = 1 / ((steps.transpose() * x).array() - half_lengths).exp().mean();
        sums.col(k) += Eigen::Array3d(exceeds ? weight : 0, exceeds ? weight * weight : 0, in_doubt ? weight : 0);
        if (exceeds) block_sums(static_cast<Eigen::Index>((first + i) % PointCounts::kBlocks), k) += weight;
      }
    }
  });
  const auto total = static_cast<double>(each * steps.cols());
  const double variance = (sums.row(1) - sums.row(0).square() / each).sum();  // the components are strata
  return {each * steps.cols(),         sums.row(0).sum() / total,
          std::sqrt(variance) / total, std::pow(sums.row(0).sum(), 2) / std::max(sums.row(1).sum(), 1e-300),
          sums.row(2).sum() / total,   resample_sum(block_sums.rowwise().sum()) / total};
}

}  // namespace cosmobelt
