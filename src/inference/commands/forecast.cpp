#include <deque>
#include <ranges>

#include "inference/best_fit.hpp"
#include "inference/commands/added_toys.hpp"
#include "inference/diagnostics.hpp"
#include "inference/gaussian.hpp"
#include "inference/resolved_study.hpp"
#include "inference/survey_limitations.hpp"
#include "inference/truth.hpp"

namespace cosmobelt {
namespace {

constexpr int kPoints = 7;  // true values for the expected limits, and as many for the chance of a discovery

/// One for each parameter of interest.
std::deque<Truth> truths_at(const GlobalFitter& fitter, const Eigen::VectorXd& y) {
  std::deque<Truth> truths;
  for (const Interest& interest : fitter.model().study().interests) truths.emplace_back(fitter, y, interest.param);
  return truths;
}

/// How far from the truth its noiseless data give t = 1: the mean of the sides that get there, or null if neither does.
Json asimov_sigmas(std::deque<Truth>& truths) {
  Json sigmas = Json::object();
  for (Truth& truth : truths) {
    double sum = 0;
    int sides = 0;
    for (const Piece& piece : graphical_interval(truth.asimov, 1 - 2 * normal_tail(1)).pieces) {
      if (truth.value < piece.lower.value || truth.value > piece.upper.value) continue;
      for (const End& end : {piece.lower, piece.upper}) {
        if (end.kind != Limit::crossing) continue;
        sum += std::abs(end.value - truth.value);
        ++sides;
      }
    }
    sigmas[name_of(truth.asimov.param())] = sides > 0 ? Json(sum / sides) : Json();
  }
  return sigmas;
}

/// The scatter of the best fits of hypothesis 0, for the parameters that have a Fisher error.
Json toy_sigmas(const ToyStudy& toys, const Json& fisher) {
  const WideModel& model = toys.model();
  std::vector<kernel::ToyResult> results(std::min<std::uint64_t>(model.study().toys, 20000));
  std::vector<kernel::ToyPoints> fits(results.size());
  toys.run(0, 0, results, fits);
  Eigen::MatrixXd y(model.space().size(), fits.size());
  for (Eigen::Index i = 0; i < y.cols(); ++i) y.col(i) = toys.compiled().coordinates(fits[i].free);
  const std::vector<Point> points = model.points(y, toys.threads());
  Json sigmas = Json::object();
  for (const Param param : reported_params(model)) {
    if (!fisher.contains(name_of(param))) continue;
    if (fisher[name_of(param)].is_null()) {  // the scatter of an unconstrained parameter is that of its range
      sigmas[name_of(param)] = nullptr;
      continue;
    }
    const Eigen::ArrayXd values =
        Eigen::ArrayXd::NullaryExpr(y.cols(), [&](Eigen::Index i) { return points[i][param]; });
    sigmas[name_of(param)] = std::sqrt((values - values.mean()).square().sum() /
                                       static_cast<double>(std::max<Eigen::Index>(y.cols() - 1, 1)));
  }
  return sigmas;
}

/// The toys that tell how often one value is excluded by an upper limit.
struct LimitPoint {
  Json at;
  Distribution belt;         ///< of toys generated at that value
  const PointCounts* truth;  ///< the one-sided t there, of toys generated at the truth
  Eigen::MatrixXd histograms = resampled_histograms(*truth);

  [[nodiscard]] std::uint64_t toys() const { return belt.toys(); }

  /// How far, in sigma, the fraction of limits below the value is from that for `sigmas`.
  [[nodiscard]] CurveSample make_sample(double value, std::size_t level_index, int sigmas) const {
    const double floor = 0.5 / static_cast<double>(toys());
    const auto to_excess = [&](double fraction) {
      return -normal_score(std::clamp(fraction, floor, 1 - floor)) - sigmas;
    };
    const Replicas positions = belt.critical(level_index).unaryExpr(&get_cut_position);
    const Replicas fractions =
        Replicas::NullaryExpr(kReplicas, [&](Eigen::Index r) { return share_above(histograms.col(r), positions[r]); });
    const auto [lowest, highest] = find_tail_limits(*truth, positions[0], true);
    return {
        .value = value,
        .replicas = fractions.unaryExpr(to_excess),
        .toy_count = toys(),
        .is_saturated = fractions[0] < floor || fractions[0] > 1 - floor,
        .max_decrease = to_excess(fractions[0]) - to_excess(lowest),
        .max_increase = to_excess(highest) - to_excess(fractions[0]),
        .invalid_toys_problem = make_invalid_toys_problem(
            describe_invalid_toys(*truth), "the truth's toys tested at " + describe_point(at), "an expected limit")};
  }
};

/// What toys say about the first parameter of interest.
class Prospects {
 public:
  Prospects(const GlobalFitter& fitter, Truth& truth) : fitter_(fitter), study_(fitter.model().study()), truth_(truth) {
    Profile& asimov = truth.asimov;
    // Limits scatter up to 2 sigma beyond the median one.
    tested_ = steps(truth.value, 1, std::sqrt(chi2_quantile(study_.levels.back(), 1)) + 2.4);
    if (const ParamSpec* spec = find_spec(study_.null_point, asimov.param())) {
      fitter.model().space().require_within(spec->param, *spec->fixed, spec->place);
      null_ = spec->fixed;
    } else if (std::isfinite(info(asimov.param()).physical_lower) && asimov.allowed().below == Limit::bound) {
      null_ = asimov.allowed().lower;
    }
    if (null_) true_values_ = steps(*null_, truth.value < *null_ ? -1 : 1, 7);
  }

  /// After the truth's own: toys at each tested value; the truth's toys tested there; toys at each true value tested at
  /// the null.
  [[nodiscard]] std::vector<Hypothesis> hypotheses() const {
    const Space& space = fitter_.model().space();
    const Param param = truth_.asimov.param();
    std::vector<Hypothesis> all = {truth_.hypothesis};
    for (const double value : tested_) all.push_back(truth_.asimov.hypothesis(value));
    for (const double value : tested_) all.push_back(tested_at(space, truth_.hypothesis, param, value));
    for (const double value : true_values_) {
      all.push_back(tested_at(space, truth_.asimov.hypothesis(value), param, *null_));
    }
    return all;
  }

  [[nodiscard]] ToyRun plan(const ToyStudy& toys) const {
    ToyRun run{{{truth_.value}}, {{0}}, {0, study_.toys}};
    for (const double value : tested_) run.statistics.push_back({run.statistics.size(), truth_.asimov.t(value)});
    for (const double value : tested_) {
      run.statistics.push_back(make_limit_statistic(toys, run.statistics.size(), value));
    }
    while (run.statistics.size() < toys.size()) run.statistics.push_back({run.statistics.size()});
    return run;
  }

  /// The upper limit is below a value as often as that value is rejected from above.
  void add_limits(Job& job, const ToyStudy& toys, const Tally& tally) const {
    if (tested_.empty()) return;
    const Param param = truth_.asimov.param();
    std::map<double, LimitPoint> points;
    const auto make_point = [&](double value, const PointCounts& own, const PointCounts& truth, const char* table) {
      LimitPoint point{{{name_of(param), value}}, {own, study_.levels}, &truth};
      job.add_belt_row(point.at, point.belt, table);
      return point;
    };
    for (const auto [i, value] : std::views::enumerate(tested_)) {
      points.emplace(value, make_point(value, tally.points[1 + i], tally.points[1 + tested_.size() + i], "belt"));
    }
    AddedToys added(job, fitter_, toys);
    const auto measure_point = [&](double value, std::uint64_t toy_count) {
      const ToyStudy& own = added.prepare(
          {truth_.asimov.hypothesis(value), tested_at(fitter_.model().space(), truth_.hypothesis, param, value)});
      const auto counts =
          added.count(own, {{0, truth_.asimov.t(value)}, make_limit_statistic(own, 1, value)}, toy_count);
      return make_point(value, counts[0], counts[1], "added_points");
    };
    const Range range{tested_.front(), tested_.back(), Limit::scan_limit, Limit::scan_limit};
    const auto find_bands = [&] {
      std::vector<ToyInterval> bands;
      for (const auto [l, level] : std::views::enumerate(study_.levels)) {
        for (const int sigmas : kBandSigmas) {
          ToyCurve curve;
          for (const auto& [value, point] : points) curve.push_back(point.make_sample(value, l, sigmas));
          bands.push_back(find_toy_interval({"expected limit", level, {std::move(curve)}}, {}, range,
                                            (range.upper - range.lower) / 2));
        }
      }
      return bands;
    };
    RefinementOptions options = added.get_refinement_options(range);
    options.interpolation_tolerance = kBandInterpolationTolerance;
    const std::vector<ToyInterval> bands = refine_points(points, options, find_bands, measure_point);
    for (const auto band : std::views::chunk(bands, kBandSigmas.size())) {
      job.summary["forecast"]["expected_limits"].push_back(make_band_json(band, true));
    }
    job.check_toy_intervals(bands);
  }

  void add_discovery(Job& job, const Tally& tally) const {
    if (!null_) return;
    const auto [below, above] = truth_.asimov.distances_to_bounds(*null_);
    Json discovery = {{"null", *null_}};
    std::optional<std::string> problem;
    for (std::size_t i = 0; i < true_values_.size(); ++i) {
      const double distance = asimov_distance(truth_.asimov.at(true_values_[i]).y, *null_);
      const PointCounts& counts = tally.points[1 + 2 * tested_.size() + i];
      Json row = {{"true_value", true_values_[i]},
                  {"asimov_sigmas", distance},
                  {"failed", counts.sum(&PointCounts::Block::failed)},
                  {"at_edge", counts.sum(&PointCounts::Block::at_edge)}};
      for (const int sigmas : {3, 5}) {
        const double cut = gaussian_critical(1 - 2 * normal_tail(sigmas), below, above);
        const RejectionRate chance = measure_rejection_rate(
            counts, cut,
            "the discovery toys at " + describe_point({{name_of(truth_.asimov.param()), true_values_[i]}}));
        row[fmt::format("{}_sigma", sigmas)] = {
            {"toys", chance.rate}, {"error", chance.error}, {"asimov", normal_tail(std::sqrt(cut) - distance)}};
        if (!problem) problem = chance.problem;
      }
      discovery["chances"].push_back(row);
    }
    job.summary["forecast"]["discovery"] = discovery;
    job.add_problem(problem);
  }

 private:
  static Statistic make_limit_statistic(const ToyStudy& toys, std::size_t hypothesis, double value) {
    return {hypothesis, 0, Statistic::Kind::one_sided, -kernel::kHuge, toys.estimate_of(value)};
  }

  [[nodiscard]] double asimov_distance(const Eigen::VectorXd& y, double value) const {
    const WideModel& model = fitter_.model();
    return std::sqrt(
        fitter_.try_fit(model.evaluate(y).prediction, model.space().bounds_at(truth_.asimov.param(), value), y).chi2);
  }

  /// Even steps from a value, out to where its own Asimov data are about this many sigma away, or the model ends.
  [[nodiscard]] std::vector<double> steps(double from, int direction, double sigmas) const {
    Profile& asimov = truth_.asimov;
    const auto reaches = [&](double value) {
      const Minimum& fit = asimov.try_at(value);
      return fit.chi2 < kInfinity && !fitter_.model().space().at_edge(fit.y, asimov.hypothesis(value).conditional);
    };
    const auto within = [&](double value) { return std::clamp(value, asimov.allowed().lower, asimov.allowed().upper); };
    double to = within(from + direction * (asimov.scan().back() - asimov.scan().front()));
    for (int round = 0; round < 8 && to != from; ++round) {
      const double distance = reaches(to) ? asimov_distance(asimov.at(from).y, to) : kInfinity;
      if (distance < kInfinity && (round > 2 || std::abs(distance / sigmas - 1) < 0.05)) break;
      to = within(std::lerp(from, to, std::clamp(sigmas / distance, 0.7, 3.0)));
    }
    std::vector<double> values;
    for (int i = 1; i <= kPoints && to != from; ++i) {
      values.push_back(std::lerp(from, to, std::pow(static_cast<double>(i) / kPoints, 1.2)));
    }
    return values;
  }

  const GlobalFitter& fitter_;
  const Study& study_;
  Truth& truth_;
  std::vector<double> tested_;
  std::optional<double> null_;
  std::vector<double> true_values_;
};

Json sweep(const WideModel& model, const Options& options) {
  const Sweep& wanted = *model.study().sweep;
  Json result = {{"likelihood", wanted.likelihood}, {"setting", wanted.setting.key()}};
  for (const double value : wanted.setting.numbers()) {
    const WideModel other(swept_study(model, value), options.data, Device::cpu);
    const Eigen::VectorXd y = other.true_coordinates(other.study().truths.front());
    const GlobalFitter fitter(other);
    std::deque<Truth> truths = truths_at(fitter, y);
    result["rows"].push_back(
        {{"value", value}, {"fisher_sigma", fisher_errors(other, y)}, {"asimov_sigma", asimov_sigmas(truths)}});
  }
  return result;
}

}  // namespace

Json run_forecast(const fs::path& study_file, const Options& options) {
  Job job("forecast", study_file, study_file.stem(), options);
  const WideModel& model = job.model;
  const Study& study = model.study();
  const Space& space = model.space();
  if (study.truths.size() > 1) study.root.at("truth").fail("a forecast has one truth; give no lists");
  require_mocks(model);
  const GlobalFitter fitter(model);
  const Eigen::VectorXd y = model.true_coordinates(study.truths.front());
  if (!model.has_trained_h(y)) study.root.fail(untrained_h(model, "the truth"));
  const Json fisher = fisher_errors(model, y);
  std::deque<Truth> truths = truths_at(fitter, y);
  job.summary["forecast"] = {{"truth", params_to_json(model, y)},
                             {"fisher_sigma", fisher},
                             {"asimov_sigma", asimov_sigmas(truths)},
                             {"limitations", list_survey_limitations(model)}};
  if (study.sweep) job.summary["forecast"]["sweep"] = sweep(model, options);
  job.checks.check_point(y);

  std::optional<Prospects> prospects;
  if (!truths.empty()) prospects.emplace(fitter, truths.front());
  const Hypothesis truth_alone{y, space.bounds(), space.bounds(), 0};
  const auto toys = job.prepare_toys(fitter, prospects ? prospects->hypotheses() : std::vector{truth_alone});
  const Tally tally = job.run_toys(*toys, prospects ? prospects->plan(*toys) : ToyRun{{}, {{0}}, {0, study.toys}});
  job.summary["toys"]["generated_at"] = "truth";
  job.summary["forecast"]["toy_sigma"] = toy_sigmas(*toys, fisher);
  const PointCounts& at_truth = tally.points[0];
  if (static_cast<double>(at_truth.sum(&PointCounts::Block::at_edge) + at_truth.sum(&PointCounts::Block::failed)) >
      0.005 * static_cast<double>(study.toys)) {
    job.add_problem(
        make_invalid_toys_problem(describe_invalid_toys(at_truth), "the toys at the truth", "their scatter"));
  }
  if (prospects) {
    job.add_belt_row(truths.front().at(), Distribution(tally.points[0], study.levels));
    prospects->add_limits(job, *toys, tally);
    prospects->add_discovery(job, tally);
  }
  return job.finish();
}

}  // namespace cosmobelt
