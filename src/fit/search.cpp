#include "fit/search.hpp"

#include <bit>
#include <numeric>

#include "fit/toy_engine.hpp"

namespace cosmobelt {

std::vector<int> curved_coordinates(const Space& space, const Bounds& bounds) {
  std::vector<int> curved;
  for (int p = 0; p < space.size(); ++p) {
    if (space.coordinates()[p].curved && !bounds.pins(p)) curved.push_back(p);
  }
  return curved;
}

Eigen::MatrixXd spread_starts(const Space& space, const Bounds& bounds, const Eigen::VectorXd& y, int count) {
  const std::vector<int> curved = curved_coordinates(space, bounds);
  // Start points: corners of the box of those coordinates, and then the corners of smaller boxes. Where there are more
  // corners than starts, a fractional factorial design takes each coordinate to both of its ends equally often. The
  // other coordinates leave their lower bounds, where the gradient may vanish.
  const auto base_count = std::min<std::size_t>(curved.size(), std::bit_width(static_cast<unsigned>(count - 2)));
  const int corners = 1 << base_count;
  std::vector<unsigned> masks(corners - 1);
  std::ranges::iota(masks, 1U);
  std::ranges::stable_partition(masks, [](unsigned mask) { return std::has_single_bit(mask); });
  const int rounds = (count - 2) / corners + 1;
  Eigen::MatrixXd starts = bounds.clamp(y.cwiseMax(-0.95)).replicate(1, count);
  starts.col(0) = bounds.clamp(y);
  for (int i = 0; i + 1 < count; ++i) {
    const int round = i / corners;
    const double depth = (round + 0.05) / (2 * rounds);
    for (std::size_t k = 0; k < curved.size(); ++k) {
      const int p = curved[k];
      const bool is_low = std::popcount(static_cast<unsigned>(i) & masks[k % masks.size()]) % 2 != 0;
      starts(p, i + 1) = std::lerp(bounds.lower[p], bounds.upper[p], is_low ? depth : 1 - depth);
    }
  }
  return starts;
}

Minimum fit_from_spread_starts(const Space& space, const Bounds& bounds, const Eigen::VectorXd& y, int count,
                               const std::function<Minimum(const Eigen::VectorXd&)>& descend) {
  const Eigen::MatrixXd starts = spread_starts(space, bounds, y, count);
  Minimum best{starts.col(0)};
  for (int i = 0; i < count && (i < 2 || starts.col(i) != starts.col(i - 1)); ++i) {
    best.keep_better(descend(starts.col(i)));
  }
  return best;
}

std::vector<Minimum> search(const CompiledModel& compiled, const Space& space, const Bounds& bounds,
                            const Eigen::VectorXd& compressed, const Eigen::MatrixXd& starts, int steps) {
  kernel::SearchJob job{compiled.region(space, bounds), steps, {}, {}};
  store_floats(compressed, job.data);
  std::vector<Minimum> ends;
  for (Eigen::Index first = 0; first < starts.cols(); first += kernel::kSearchChains) {
    for (int p = 0; p < space.size(); ++p) {
      store_floats(starts.row(p).segment(first, kernel::kSearchChains), job.starts[p]);
    }
    std::array<kernel::ChainResult, kernel::kSearchChains> chains{};
    chosen_kernels().search(compiled.view, job, chains.data());
    for (const kernel::ChainResult& chain : chains) {
      ends.push_back({bounds.clamp(compiled.coordinates(chain.y)), chain.chi2});
    }
  }
  std::ranges::stable_sort(ends, {}, &Minimum::chi2);
  return ends;
}

std::vector<Minimum> search_globally(const CompiledModel& compiled, const Space& space, const Bounds& bounds,
                                     const Eigen::VectorXd& compressed, const Eigen::VectorXd& hint, int steps) {
  constexpr std::array kFractions = {0.025, 0.35, 0.65, 0.975};
  std::vector<Minimum> minima =
      search(compiled, space, bounds, compressed, spread_starts(space, bounds, hint, kernel::kSearchChains), steps);
  const std::vector<int> curved = curved_coordinates(space, bounds);
  if (std::ldexp(1, static_cast<int>(curved.size())) < kernel::kSearchChains) {
    return minima;  // every corner was a start
  }
  const auto start_count = static_cast<Eigen::Index>((curved.size() * kFractions.size() / kernel::kSearchChains + 1) *
                                                     kernel::kSearchChains);
  for (std::size_t pass = 0; pass < curved.size(); ++pass) {
    const double lowest = minima.front().chi2;
    Eigen::MatrixXd starts = minima.front().y.replicate(1, start_count);
    for (Eigen::Index column = 0; const int p : curved) {
      for (const double fraction : kFractions) {
        starts(p, column++) = std::lerp(bounds.lower[p], bounds.upper[p], fraction);
      }
    }
    minima.append_range(search(compiled, space, bounds, compressed, starts, 0));
    std::ranges::stable_sort(minima, {}, &Minimum::chi2);
    if (minima.front().chi2 > lowest - kernel::kTieTolerance) break;
  }
  return minima;
}

}  // namespace cosmobelt
