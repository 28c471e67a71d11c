#include "train/refinement.hpp"

#include <Eigen/QR>
#include <numbers>

#include "fit/guided_fit.hpp"
#include "inference/tested_points.hpp"
#include "io/parallel.hpp"
#include "io/progress.hpp"
#include "train/generation.hpp"
#include "train/leverage.hpp"

namespace cosmobelt {
namespace {

constexpr int kTestToys = 8;
constexpr int kChosenRuns = 8;
constexpr int kPilotToys = 200;
constexpr double kStretch = 1.6;  // of the pilot fits' scatter, to cover the tails

/// Moves one end of a range out by half its width. False if it may go no further.
bool widen(Recipe& recipe, Param param, bool upwards) {
  const Axis* widest = find_axis(recipe.widest, param);
  if (widest == nullptr) return false;
  Axis& axis = *std::ranges::find(recipe.domain, param, &Axis::param);
  const double step = (axis.upper - axis.lower) / 2;
  double& end = upwards ? axis.upper : axis.lower;
  if (upwards ? end >= widest->upper : end <= widest->lower) return false;
  end = std::stod(fmt::format("{:.6g}", std::clamp(upwards ? end + step : end - step, widest->lower, widest->upper)));
  return true;
}

void widen_to(Recipe& recipe, Param param, double value) {
  const Axis* axis = find_axis(recipe.domain, param);
  while (axis != nullptr && !axis->contains(value) && widen(recipe, param, value > axis->upper)) {
  }
}

/// So that the domain holds the runs of earlier rounds, and the values that the study names.
void widen_at_first(Recipe& recipe, const TrainingSet& set, const Study& study) {
  for (const TrainingRun& run : set.runs) {
    for (const Axis& axis : recipe.widest) widen_to(recipe, axis.param, run.point[axis.param]);
  }
  for (const ParamSpec& spec : study.params) {
    if (spec.fixed) widen_to(recipe, spec.param, *spec.fixed);
  }
  for (const Interest& interest : study.interests) {
    for (const double value : interest.values) widen_to(recipe, interest.param, value);
  }
}

struct PilotToy {
  Eigen::VectorXd mock;
  Eigen::VectorXd truth;
  std::array<Eigen::VectorXd, 2> fits;  ///< conditional and free
};

/// One emulator, put to the study's test.
class Round {
 public:
  /// `number` chooses the toys.
  Round(const Study& study, const Emulator& emulator, const fs::path& data_folder, int threads, std::uint64_t number)
      : model_(study, {emulator}, data_folder, Device::cpu), threads_(threads), toys_(kPilotToys) {
    if (!model_.likelihood().uses_emulator()) {
      study.root.fail("uses nothing that is emulated, so there is nothing to train");
    }
    const GlobalFitter fitter(model_);
    const TestedPoints tested(fitter, threads);
    std::vector<Hypothesis> hypotheses;
    hypotheses.reserve(tested.points.size());
    for (const TestedPoint& point : tested.points) hypotheses.push_back(point.hypothesis);
    if (hypotheses.empty()) {
      hypotheses.push_back({tested.best.y, {tested.best.y, tested.best.y}, model_.space().bounds()});
    }
    parallel_for(toys_.size(), threads, [&](std::size_t i) {
      const std::uint64_t index = number * kPilotToys + i;
      const double place = std::fmod(static_cast<double>(index) * std::numbers::phi, 1);  // any few cover the scan
      const Hypothesis& own = hypotheses[static_cast<std::size_t>(place * static_cast<double>(hypotheses.size()))];
      PilotToy& toy = toys_[i] = {model_.likelihood().draw(model_.evaluate(own.truth).prediction, 0, index), own.truth};
      const auto fit = [&](const Bounds& bounds) {
        return i < kTestToys ? fitter.try_fit(toy.mock, bounds, own.truth).y
                             : descend_wide(model_, toy.mock, bounds, own.truth).y;
      };
      toy.fits = {tested.points.empty() ? own.truth : fit(own.conditional), fit(own.free)};
    });
  }

  /// Wherever the emulator's edge stops fits, or would in the tails. False if the domain stays as it is.
  bool widen_domain(Recipe& recipe) const {
    const Eigen::MatrixXd y = candidates();
    bool widened = false;
    for (int p = 0; p < y.rows(); ++p) {
      const Coordinate& coordinate = model_.space().coordinates()[p];
      const Param param = coordinate.axis.param == Param::ln_A_s_1e10 ? Param::ln_A_s_damped : coordinate.axis.param;
      for (const bool upwards : {false, true}) {
        const bool is_edge = (upwards ? coordinate.above : coordinate.below) == Limit::emulator_edge;
        if (is_edge && (y.row(p).array() == (upwards ? 1 : -1)).count() > 1) widened |= widen(recipe, param, upwards);
      }
    }
    return widened;
  }

  /// The error in t of the first toys, from CLASS runs at their fits. The runs join the set, held out.
  Json test(const Recipe& recipe, TrainingSet& set) {
    std::vector<Eigen::VectorXd> ys;
    for (const PilotToy& toy : std::span(toys_).first(kTestToys)) ys.append_range(toy.fits);
    run_class_at(ys, true, recipe, set);
    const ExactTheory theory(*model_.emulator(), model_.likelihood().projection(), threads_);
    std::vector<std::array<double, 2>> errors;
    for (const PilotToy& toy : std::span(toys_).first(kTestToys)) {
      std::array points = {model_.space().point(toy.fits[0]), model_.space().point(toy.fits[1])};
      if (find_run(set, scalar_point(toy.fits[0])) == nullptr || find_run(set, scalar_point(toy.fits[1])) == nullptr) {
        continue;
      }
      errors.push_back(error_in_t(toy, model_.likelihood().predict(theory, points, true)));
    }
    if (errors.size() < 2) recipe.root.fail("CLASS fails where the study's fits end; bound its parameters");
    const Eigen::Map<Eigen::Array2Xd> table(errors[0].data(), 2, std::ssize(errors));
    const double mean = table.row(1).mean();
    const double spread = std::sqrt((table.row(1) - mean).square().mean() / static_cast<double>(errors.size() - 1));
    return {{"toys", errors.size()},
            {"t_error", std::sqrt(mean)},
            {"t_error_at_most", std::sqrt(mean + spread)},
            {"t_error_of_these_mocks", std::sqrt(table.row(0).square().mean())}};
  }

  /// Adds training runs where the error is expected to be worst: far from earlier runs, and near bad tests.
  void add_worst(const FittedEmulator& fitted, const Recipe& recipe, TrainingSet& set) const {
    const Eigen::MatrixXd y = candidates();
    std::vector<Point> points;
    for (const auto& column : y.colwise()) points.push_back(scalar_point(column));
    const Eigen::ArrayXd scale = Eigen::ArrayXd::NullaryExpr(y.cols(), [&](Eigen::Index i) {
      if (!fitted.emulator.covers_expansion(points[i]) && fitted.emulator.limits_h()) return 0.0;
      return std::sqrt(
          std::ranges::min(measured_, {}, [&](const auto& known) { return (known.first - y.col(i)).norm(); }).second);
    });
    const Eigen::MatrixXd features =
        recipe.weight_of(kStudyRegion) * features_of(fitted.emulator.network, fitted.emulator.inputs(points));
    std::vector<Eigen::VectorXd> ys;
    for (const Eigen::Index i : least_certain(fitted.features, features, scale, kChosenRuns)) ys.emplace_back(y.col(i));
    run_class_at(ys, false, recipe, set);
  }

 private:
  [[nodiscard]] Eigen::MatrixXd candidates() const {
    Eigen::MatrixXd y(model_.space().size(), 2 * toys_.size());
    for (Eigen::Index i = 0; const PilotToy& toy : toys_) {
      for (const auto& fit : toy.fits) y.col(i++) = toy.truth + kStretch * (fit - toy.truth);
    }
    return y.cwiseMax(-1).cwiseMin(1);
  }

  /// With its h, so that CLASS need not shoot for it.
  [[nodiscard]] Point scalar_point(const Eigen::VectorXd& y) const {
    Point point = model_.space().point(y);
    point[Param::r] = point[Param::n_t] = 0;
    model_.emulator()->derive_background(point);
    return point;
  }

  void run_class_at(const std::vector<Eigen::VectorXd>& ys, bool held_out, const Recipe& recipe,
                    TrainingSet& set) const {
    std::vector<DesignPoint> wanted;
    for (const Eigen::VectorXd& y : ys) {
      const Point point = scalar_point(y);
      const auto repeats = [&](const DesignPoint& other) { return inputs_of(other.point) == inputs_of(point); };
      if (find_run(set, point) == nullptr && std::ranges::none_of(wanted, repeats)) {
        wanted.push_back({point, held_out, kStudyRegion});
      }
    }
    add_runs(recipe, wanted, threads_, set);
  }

  /// This mock's error in t, and the mean square over all mocks that have the same two fits. Those differ only by noise
  /// across the model's surface, which can be averaged in closed form; so a few toys give the rms.
  std::array<double, 2> error_in_t(const PilotToy& toy, const Eigen::MatrixXd& exact) {
    const Likelihood& likelihood = model_.likelihood();
    const Linearisation free = linearise(model_.objective(), toy.fits[1]);
    const Eigen::VectorXd conditional = model_.evaluate(toy.fits[0]).prediction;
    measured_.emplace_back(toy.fits[0], likelihood.chi2(exact.col(0), conditional));
    measured_.emplace_back(toy.fits[1], likelihood.chi2(exact.col(1), free.prediction));
    const double error = likelihood.chi2(toy.mock, exact.col(0)) - likelihood.chi2(toy.mock, exact.col(1)) -
                         likelihood.chi2(toy.mock, conditional) + likelihood.chi2(toy.mock, free.prediction);
    Eigen::MatrixXd held(conditional.size(), free.y.size() + 1);
    held << free.jacobian, conditional - free.prediction;
    held = model_.whiten(free.prediction, held);
    Eigen::VectorXd across = model_.whiten(free.prediction, exact.col(0) - exact.col(1));
    across -= held * held.completeOrthogonalDecomposition().solve(across);
    const double from_noise = -2 * across.dot(model_.whiten(free.prediction, toy.mock - free.prediction).col(0));
    return {error, std::pow(error - from_noise, 2) + 4 * across.squaredNorm()};
  }

  WideModel model_;
  int threads_;
  std::vector<PilotToy> toys_;
  std::vector<std::pair<Eigen::VectorXd, double>> measured_;  ///< |d|^2 at the tests
};

}  // namespace

Refined refine(Recipe& recipe, TrainingSet& set, const std::vector<TrainingRun>& borrowed, const fs::path& data_folder,
               int threads) {
  constexpr int kBlindWidenings = 2;    // then the new ground needs runs
  constexpr std::size_t kPatience = 3;  // rounds
  const Goal goal = recipe.goal.value();
  const Study study = read_study(Setting::load(goal.study));
  widen_at_first(recipe, set, study);
  const auto study_runs = [&] {
    return std::ranges::count_if(set.runs, [](const auto& run) { return run.region == kStudyRegion && !run.held_out; });
  };
  const auto at_first = study_runs();
  std::vector<double> errors;
  for (int widenings = 0;;) {
    const FittedEmulator fitted = fit_emulator(recipe, set, borrowed);
    Round round(study, fitted.emulator, data_folder, threads, study_runs());
    const bool widened = round.widen_domain(recipe);
    if (widened && widenings++ < kBlindWidenings) continue;
    widenings = 0;
    Json test = round.test(recipe, set);
    tell(fmt::format("The error in t is {:.3f} rms; the goal is {}", test["t_error"].get<double>(), goal.t_error));
    const bool is_met = !widened && test["t_error_at_most"] <= goal.t_error;
    if (widened) errors.clear();
    errors.push_back(test["t_error"]);
    const bool has_stalled =
        !is_met && errors.size() > kPatience && errors.back() > 0.8 * errors[errors.size() - 1 - kPatience];
    if (is_met || has_stalled || study_runs() - at_first + 2 * (2 * kTestToys) + kChosenRuns > goal.max_runs) {
      test.update({{"file", goal.study.filename().string()},
                   {"goal", goal.t_error},
                   {"met", is_met},
                   {"stalled", has_stalled}});
      return {fitted, test};
    }
    for (TrainingRun& run : set.runs) run.held_out = run.held_out && run.region != kStudyRegion;
    set.save(recipe.training_set);
    round.add_worst(fitted, recipe, set);
  }
}

}  // namespace cosmobelt
