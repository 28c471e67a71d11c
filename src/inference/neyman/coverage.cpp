#include "inference/neyman/coverage.hpp"

#include <mutex>

#include "inference/gaussian.hpp"
#include "inference/intervals.hpp"
#include "inference/neyman/distribution.hpp"
#include "inference/neyman/generating.hpp"
#include "inference/truth.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

using kernel::kTieTolerance;
using kernel::ToyResult;

constexpr std::uint64_t kFirstTrial = 4 * ToyStudy::kFirstPilotToy;
constexpr std::uint64_t kFirstInnerToy = 5 * ToyStudy::kFirstPilotToy;

/// Sums over trials.
struct TrialCounts {
  Eigen::ArrayXXi covered;  ///< one row a method, one column a level
  int failed = 0;
  int at_edge = 0;

  /// By level: the trials whose outcome invalid fits, their own or their toys', could reverse.
  Eigen::ArrayXi reversible;
};

/// A trial's p-value, and its limits if the invalid toys lie on either side of the trial's t.
struct TrialPValue {
  double value;
  double lowest;
  double highest;
};

class Trials {
 public:
  Trials(const GlobalFitter& fitter, const ToyStudy& toys, std::size_t point, const Eigen::VectorXd& mean)
      : study_(toys.model().study()),
        interest_(interest_of(study_)),
        allowed_(toys.model().space().range_of(interest_.param)),
        value_(std::clamp(toys.model().point(toys.hypothesis(point).truth)[interest_.param], allowed_.lower,
                          allowed_.upper)),
        mean_(mean) {
    constexpr double kFar = 6;  // sigma; a bound there changes no cut
    const Hypothesis& tested = toys.hypothesis(point);
    std::vector<Hypothesis> hypotheses = {tested};
    const auto add = [&](double value) {
      hypotheses.push_back(tested_at(toys.model().space(), tested, interest_.param, value));
      return hypotheses.size() - 1;
    };
    const auto [lower, upper] = allowed_.model_bounds();
    distances_ = distances_to_bounds(fitter, tested.truth, interest_.param);
    for (const int side : {0, 1}) {
      if (distances_.at(side) > 0 && distances_.at(side) < kFar) at_bound_.at(side) = add(side == 0 ? lower : upper);
    }
    for (const double value : has_parabola() ? interest_.values : std::vector<double>()) at_scan_.push_back(add(value));
    toys_ = toys.with(std::move(hypotheses));
    const WideModel& model = toys.model();
    if (study_.generate_at == Generating::truth) {
      fixed_truth_ = with_truth(model, tested, model.true_coordinates(study_.truths.front())).truth;
    }
    if (study_.generate_at == Generating::berger_boos) region_axes_ = find_region_axes(model, tested);
    // Enough toys a trial that the smallest p-value asked about is met by 20 of them, or by 5 where they are slow.
    const bool fast = toys.is_fused();
    inner_ = static_cast<std::size_t>(
                 std::ceil(std::clamp((fast ? 20 : 5) / get_smallest_p_value() - 1e-6, 100.0, 20000.0))) -
             1;
    chunk_ = !fast ? 1 : toys.compiled().view.is_sky ? inner_ : 48;  // a survey prepares its noise for each chunk
  }

  [[nodiscard]] double get_smallest_p_value() const { return 1 - study_.levels.back() - nuisance_allowance(study_); }
  [[nodiscard]] std::size_t get_inner_toy_count() const { return inner_; }

  [[nodiscard]] bool has_parabola() const {
    return study_.methods.contains("parabola") && interest_.values.size() >= 3;
  }

  [[nodiscard]] TrialCounts run(std::uint64_t index) const {
    kernel::ToyPoints fits{};
    const ToyResult trial = one_toy(0, mean_, true, index, {&fits, 1});
    const double t = trial.failed() ? kInfinity : trial.t;  // a failure never covers
    const Eigen::VectorXd conditional = toys_->compiled().coordinates(fits.conditional);
    const Eigen::VectorXd plugged_in = toys_->mean_at(conditional);
    std::array distances = distances_;
    for (const int side : {0, 1}) {
      if (at_bound_.at(side) > 0) {
        distances.at(side) = std::sqrt(one_toy(at_bound_.at(side), plugged_in, false, 0, {}).t);
      }
    }
    const auto parabola = !has_parabola() ? std::nullopt : fit_parabola(interest_.values, [&](std::size_t i) {
      return one_toy(at_scan_[i], mean_, true, index, {}).t;
    });
    const TrialPValue p = find_p_value(t, conditional, index);
    const double bounded_p = t <= kTieTolerance ? 1 : gaussian_p_value(t, distances[0], distances[1]);
    const bool may_rise = (trial.flags & kernel::kFreeAtEdge) != 0;
    const bool may_fall = (trial.flags & kernel::kConditionalAtEdge) != 0;
    TrialCounts counts{Eigen::ArrayXXi(4, study_.levels.size()), trial.failed() ? 1 : 0, may_rise || may_fall ? 1 : 0,
                       Eigen::ArrayXi(study_.levels.size())};
    for (Eigen::Index l = 0; const double level : study_.levels) {
      const auto accepts = [&](double p_value) { return p_value > 1 - level + 1e-9; };
      counts.reversible[l] = static_cast<int>(trial.failed() || (accepts(p.value) ? may_rise : may_fall) ||
                                              accepts(p.lowest) != accepts(p.highest));
      counts.covered.col(l++) =
          Eigen::Array4<bool>(2 * normal_tail(std::sqrt(t)) > 1 - level, bounded_p > 1 - level, accepts(p.value),
                              parabola && parabola->excess(allowed_, level, value_) <= 0)
              .cast<int>();
    }
    return counts;
  }

 private:
  [[nodiscard]] ToyResult one_toy(std::size_t point, const Eigen::VectorXd& mean, bool noisy, std::uint64_t index,
                                  std::span<kernel::ToyPoints> fits) const {
    ToyResult result{};
    toys_->run_about(point, mean, noisy, kFirstTrial + index, {&result, 1}, fits);
    return result;
  }

  /// For `berger_boos`, the largest at the centre of the nuisances' region and at the ends of its axes.
  [[nodiscard]] TrialPValue find_p_value(double t, const Eigen::VectorXd& conditional, std::uint64_t index) const {
    if (t <= kTieTolerance) return {1, 1, 1};
    TrialPValue p = count_p_value(t, fixed_truth_.value_or(conditional), index);
    Hypothesis centre = toys_->hypothesis(0);
    centre.truth = conditional;
    for (Eigen::Index k = 0; k < 2 * region_axes_.cols() && !accepts_every_level(p.lowest); ++k) {
      const Eigen::VectorXd end = conditional + (k % 2 == 0 ? 1 : -1) * region_axes_.col(k / 2);
      const TrialPValue other = count_p_value(t, with_truth(toys_->model(), centre, end).truth, index);
      p = {std::max(p.value, other.value), std::max(p.lowest, other.lowest), std::max(p.highest, other.highest)};
    }
    return p;
  }

  [[nodiscard]] bool accepts_every_level(double p_value) const { return p_value > 1 - study_.levels.front() + 1e-9; }

  /// It stops once every level has accepted.
  [[nodiscard]] TrialPValue count_p_value(double t, const Eigen::VectorXd& truth, std::uint64_t index) const {
    const Eigen::VectorXd mean = toys_->mean_at(truth);
    const double weight = 1 / static_cast<double>(inner_ + 1);
    const double least = weight + nuisance_allowance(study_);
    TrialPValue p{least, least, least};
    std::vector<ToyResult> results;
    for (std::size_t done = 0; done < inner_ && !accepts_every_level(p.lowest); done += chunk_) {
      results.resize(std::min(chunk_, inner_ - done));
      toys_->run_about(0, mean, true, kFirstInnerToy + index * inner_ + done, results, {});
      for (const ToyResult& toy : results) {
        const bool exceeds = toy.reaches(t);
        p.value += exceeds ? weight : 0;
        p.lowest += exceeds && (toy.flags & (kernel::kFailed | kernel::kConditionalAtEdge)) == 0 ? weight : 0;
        p.highest += exceeds || (toy.flags & kernel::kFreeAtEdge) != 0 ? weight : 0;
      }
    }
    return p;
  }

  const Study& study_;
  const Interest& interest_;
  Range allowed_;
  double value_;
  const Eigen::VectorXd& mean_;
  std::unique_ptr<ToyStudy> toys_;
  std::array<double, 2> distances_{};      ///< to the bounds, where they are 0 or far
  std::array<std::size_t, 2> at_bound_{};  ///< else the hypotheses that measure them
  std::vector<std::size_t> at_scan_;
  std::optional<Eigen::VectorXd> fixed_truth_;  ///< for `generate_at: truth`
  Eigen::MatrixXd region_axes_;                 ///< for `generate_at: berger_boos`
  std::size_t inner_;
  std::size_t chunk_;
};

}  // namespace

int coverage_trials(const WideModel& model) {
  constexpr double kExpectedMisses = 10;
  const double least = model.likelihood().is_additive() ? 10000 : model.likelihood().compresses() ? 2000 : 200;
  return model.study().coverage.value_or(static_cast<int>(
      std::lround(std::clamp(kExpectedMisses / (1 - model.study().levels.back()), least, 10 * least))));
}

Coverage measure_coverage(const GlobalFitter& fitter, const ToyStudy& toys, std::size_t point,
                          const Eigen::VectorXd& mean) {
  const auto& levels = toys.model().study().levels;
  const int count = coverage_trials(toys.model());
  Coverage result{Json::array()};
  if (count == 0) return result;
  const Trials trials(fitter, toys, point, mean);
  if (trials.get_smallest_p_value() * static_cast<double>(trials.get_inner_toy_count() + 1) < 5 - 1e-6) {
    result.problem = fmt::format(
        "a coverage trial has {} toys, too few for level {}; set `coverage: 0`, or list only narrower levels",
        trials.get_inner_toy_count(), levels.back());
    return result;
  }
  TrialCounts sums{Eigen::ArrayXXi::Zero(4, std::ssize(levels)), 0, 0, Eigen::ArrayXi::Zero(std::ssize(levels))};
  std::mutex mutex;
  parallel_for(count, toys.threads(), [&](std::size_t index) {
    const TrialCounts own = trials.run(index);
    const std::scoped_lock lock(mutex);
    sums = {sums.covered + own.covered, sums.failed + own.failed, sums.at_edge + own.at_edge,
            sums.reversible + own.reversible};
  });
  constexpr std::array kMethods = {"graphical", "boundary_corrected", "neyman", "parabola"};
  for (int m = 0; m < (trials.has_parabola() ? 4 : 3); ++m) {
    for (Eigen::Index l = 0; const double level : levels) {
      const double share = sums.covered(m, l) / static_cast<double>(count);
      // With few misses their own count understates the error, so it is at least that for the nominal level.
      const double error = std::max(share_error(share, count), share_error(level, count));
      result.rows.push_back(
          {{"method", kMethods.at(m)}, {"level", level}, {"coverage", share}, {"error", error}, {"trials", count}});
      if (sums.reversible[l++] <= error * count || result.problem) continue;
      result.problem = make_invalid_toys_problem(
          fmt::format("{} of {} failed and {} were stopped by the emulator's edge, beside their own toys", sums.failed,
                      count, sums.at_edge),
          "the coverage trials", "the coverage");
    }
  }
  return result;
}

}  // namespace cosmobelt
