#include "inference/bayes/modes.hpp"

#include "fit/search.hpp"
#include "io/draws.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

/// Whether chi2 on the segment between two minima rises above both.
bool has_barrier(const WideModel& model, const Minimum& first, const Minimum& second) {
  constexpr int kSamples = 9;
  constexpr double kMinHeight = 1;
  Eigen::MatrixXd y(first.y.size(), kSamples);
  // An irrational offset keeps the samples off the minima of a periodic chi2.
  for (int i = 0; i < kSamples; ++i) y.col(i) = first.y + (i + 0.618034) / kSamples * (second.y - first.y);
  const Eigen::MatrixXd predictions = model.evaluate(y).prediction;
  for (int i = 0; i < kSamples; ++i) {
    const double chi2 = model.likelihood().chi2(model.likelihood().data(), predictions.col(i));
    if (!(chi2 < std::max(first.chi2, second.chi2) + kMinHeight)) return true;
  }
  return false;
}

/// A Latin hypercube in the `spread` coordinates; the others are those of `base`.
std::vector<Eigen::VectorXd> make_starts(const Eigen::VectorXd& base, const std::vector<int>& spread, int count,
                                         std::uint64_t batch) {
  std::vector<Eigen::VectorXd> starts(count, base);
  const Eigen::MatrixXd draws = uniform_draws({0, 100 + batch, kernel::kSetupStream}, count, 2 * base.size());
  for (const int p : spread) {
    for (int i = 0; i < count; ++i) {
      const auto stratum = static_cast<double>((draws.col(2 * p).array() < draws(i, 2 * p)).count());
      starts[i][p] = 2 * (stratum + draws(i, 2 * p + 1)) / count - 1;
    }
  }
  return starts;
}

}  // namespace

std::vector<Minimum> find_modes(const GlobalFitter& fitter, const std::vector<Minimum>& known, int threads) {
  constexpr double kMaxDeltaChi2 = 50;
  constexpr std::uint64_t kMaxBatches = 12;
  const WideModel& model = fitter.model();
  const Space& space = model.space();
  const Bounds bounds = space.bounds();
  std::vector<Minimum> modes = {std::ranges::min(known, {}, &Minimum::chi2)};
  const auto descend_from = [&](const std::vector<Eigen::VectorXd>& starts) {
    std::vector<Minimum> minima(starts.size());
    parallel_for(starts.size(), threads,
                 [&](std::size_t i) { minima[i] = fitter.descend(model.likelihood().data(), bounds, starts[i]); });
    std::erase_if(minima, [](const Minimum& minimum) { return !std::isfinite(minimum.chi2); });
    std::ranges::stable_sort(minima, {}, &Minimum::chi2);
    bool has_new_mode = false;
    for (const Minimum& minimum : minima) {
      if (minimum.chi2 > modes.front().chi2 + (minimum.converged ? kMaxDeltaChi2 : 1)) continue;
      const auto same =
          std::ranges::find_if(modes, [&](const Minimum& mode) { return !has_barrier(model, mode, minimum); });
      if (same == modes.end()) {
        modes.push_back(minimum);
        has_new_mode = true;
      } else if (minimum.chi2 < same->chi2 - kernel::kTieTolerance) {
        *same = minimum;
      }
      std::ranges::stable_sort(modes, {}, &Minimum::chi2);
    }
    return has_new_mode;
  };
  std::vector<Eigen::VectorXd> known_points(known.size());
  std::ranges::transform(known, known_points.begin(), &Minimum::y);
  descend_from(known_points);

  // Descents cost far more if the likelihood is not additive, and its nuisance parameters have very wide ranges.
  const bool is_cheap = model.likelihood().is_additive();
  std::vector<int> spread = curved_coordinates(space, bounds);
  for (int p = 0; is_cheap && p < space.size(); ++p) {
    if (!space.coordinates()[p].curved) spread.push_back(p);
  }
  for (std::uint64_t batch = 0; batch < kMaxBatches && !spread.empty() && modes.size() <= kMaxModes; ++batch) {
    const int count = (is_cheap ? 48 : 8) * (batch == 0 ? 1 : 2);
    if (!descend_from(make_starts(modes.front().y, spread, count, batch))) break;
  }
  std::erase_if(modes, [limit = modes.front().chi2 + kMaxDeltaChi2](const Minimum& mode) { return mode.chi2 > limit; });
  return modes;
}

}  // namespace cosmobelt
