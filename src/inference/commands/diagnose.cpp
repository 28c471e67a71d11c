#include <deque>

#include "inference/best_fit.hpp"
#include "inference/commands/added_toys.hpp"
#include "inference/diagnostics.hpp"
#include "inference/gaussian.hpp"
#include "inference/neyman/coverage.hpp"
#include "inference/neyman/generating.hpp"
#include "inference/neyman/orderings.hpp"
#include "inference/truth.hpp"

namespace cosmobelt {
namespace {

constexpr double kNuisanceShift = 2;  // sigma
enum Verdict : std::uint8_t { kGraphical, kBoundaryCorrected, kFullConstruction };
constexpr std::array kVerdicts = {"graphical", "boundary_corrected", "full_construction"};

double get_coverage_tolerance(double level) { return std::min((1 - level) / 10, 0.01); }

/// The toys for which three Monte Carlo errors of the coverage are `margin`.
double get_toy_count_for(double level, double margin) { return 9 * level * (1 - level) / (margin * margin); }

/// The simplest method whose cuts give each level to within the tolerance and three errors. A bound near enough to
/// cost a Gaussian twice that tolerance rules out Wilks's cut, whatever the toys say.
Verdict judge(const PointCounts& counts, const std::vector<double>& levels, const std::array<double, 2>& distances) {
  const double toys = total_histogram(counts).sum();
  const auto holds = [&](double below, double above) {
    return std::ranges::all_of(levels, [&](double level) {
      const double tolerance = get_coverage_tolerance(level) + 3 * std::sqrt(level * (1 - level) / toys);
      const double cut = gaussian_critical(level, below, above);
      const double ideal = 1 - gaussian_p_value(cut, below, above);  // above the level if ties at t = 0 already are
      const double of_gaussian = 1 - gaussian_p_value(cut, distances[0], distances[1]);
      return std::abs(share_within(counts, cut) - ideal) <= tolerance &&
             std::abs(of_gaussian - ideal) <= 2 * get_coverage_tolerance(level);
    });
  };
  return holds(kInfinity, kInfinity)         ? kGraphical
         : holds(distances[0], distances[1]) ? kBoundaryCorrected
                                             : kFullConstruction;
}

class Diagnosis {
 public:
  Diagnosis(Job& job, const GlobalFitter& fitter)
      : job_(job), model_(job.model), study_(model_.study()), fitter_(fitter) {
    for (const auto& specs : study_.truths) {
      truths_.emplace_back(fitter, model_.true_coordinates(specs), interest_of(study_).param);
    }
    for (const ParamSpec& spec : study_.null_point) {
      if (spec.param != interest_of(study_).param) {
        spec.place.fail("`diagnose` tests only the parameter of interest; remove it");
      }
      model_.space().require_within(spec.param, *spec.fixed, spec.place);
      alternative_ = spec.fixed;
    }
  }

  void run() {
    const std::size_t count = truths_.size();
    std::vector<Hypothesis> hypotheses;
    hypotheses.reserve(2 * count);
    for (const Truth& truth : truths_) hypotheses.push_back(truth.hypothesis);
    for (std::size_t i = 0; alternative_ && i < count; ++i) {
      hypotheses.push_back(tested_at(model_.space(), hypotheses[i], truths_[i].asimov.param(), *alternative_));
    }
    std::vector<Hypothesis> region = hypotheses;
    std::vector<Shifts> shifts;
    for (const Truth& truth : truths_) {
      for (const auto& [param, moved] : shifts.emplace_back(shifted(truth))) region.push_back(moved);
    }
    const auto surrogate = job_.prepare_toys(fitter_, region);
    toys_ = surrogate->with(hypotheses);
    std::vector<std::optional<Eigen::VectorXd>> exact;
    exact.reserve(count);
    for (const Truth& truth : truths_) exact.push_back(job_.checks.check_point(truth.hypothesis.truth));
    const ToyRun run = plan();
    const Tally tally = job_.run_toys(*toys_, run);
    job_.summary["toys"]["generated_at"] = "truth";

    AddedToys added(job_, fitter_, *surrogate);
    const std::uint64_t verdict_toy_count = choose_verdict_toy_count(added);

    Verdict worst = kGraphical;
    for (std::size_t i = 0; i < count; ++i) {
      Truth& truth = truths_[i];
      job_.add_belt_row(truth.at(), Distribution(tally.points[i], study_.levels));
      Json row = {{"at", truth.at()},
                  {"truth", params_to_json(model_, truth.hypothesis.truth)},
                  {"asimov", truth.describe_asimov()}};
      const std::size_t estimates = hypotheses.size() + i;
      row["estimate"] = describe_estimates(*toys_, tally.points[estimates], run.statistics[estimates]);
      const PointCounts& counts = verdict_toy_count <= study_.toys
                                      ? tally.points[i]
                                      : added.count(added.prepare({truth.hypothesis}), {{0}}, verdict_toy_count)[0];
      Verdict verdict = add_statistic(truth, counts, row);
      verdict = std::max(verdict, add_nuisances(added, truth, shifts[i], verdict_toy_count, row));
      if (alternative_) row["alternative"] = describe_alternative(truth, tally.points[count + i]);
      const auto add_coverage = [&](const char* key, const Eigen::VectorXd& mean) {
        const Coverage coverage = measure_coverage(fitter_, *toys_, i, mean);
        row[key] = coverage.rows;
        job_.add_problem(coverage.problem);
      };
      add_coverage("coverage", toys_->mean_at(truth.hypothesis.truth));
      if (exact[i]) add_coverage("coverage_with_class", toys_->mean_of(*exact[i]));
      row["verdict"] = kVerdicts.at(verdict);
      job_.summary["diagnostics"].push_back(row);
      worst = std::max(worst, verdict);
    }
    job_.summary["verdict"] = kVerdicts.at(worst);
  }

 private:
  using Shifts = std::vector<std::pair<Param, Hypothesis>>;

  /// Enough toys that three errors are within the tolerance, if that is affordable. The verdict is unquotable if they
  /// exceed 0.3 (1 - level), because a bound changes the coverage by up to half of 1 - level.
  std::uint64_t choose_verdict_toy_count(const AddedToys& added) {
    double count = static_cast<double>(std::min({study_.toys, std::uint64_t{100'000}, 2 * toys_->batch_size()}));
    for (const double level : study_.levels) {
      count = std::max(count, get_toy_count_for(level, get_coverage_tolerance(level)));
    }
    count = std::min(std::ceil(count), static_cast<double>(added.get_max_toy_count()));
    const double level = study_.levels.back();
    if (const double needed = get_toy_count_for(level, 0.3 * (1 - level)); count < needed) {
      job_.add_problem(fmt::format("{} toys are too few for a verdict at level {}; raise `toys` to {:.0f}", count,
                                   level, std::ceil(needed)));
    }
    return static_cast<std::uint64_t>(count);
  }

  /// t for every hypothesis, then the estimate at every truth.
  [[nodiscard]] ToyRun plan() const {
    const Eigen::VectorXd& data = model_.likelihood().data();
    const Minimum best = fitter_.fit(data, model_.space().bounds(), model_.space().standard());
    ToyRun run{.wanted = {0, study_.toys}};
    for (std::size_t i = 0; i < toys_->size(); ++i) {
      const Minimum conditional = fitter_.fit(data, toys_->hypothesis(i).conditional, toys_->hypothesis(i).truth);
      run.scan.push_back({i < truths_.size() ? truths_[i].value : *alternative_});
      run.statistics.push_back({i, std::max(conditional.chi2 - best.chi2, 0.0)});
    }
    for (std::size_t i = 0; i < truths_.size(); ++i) {
      run.statistics.push_back(estimate_statistic(*toys_, truths_[i].asimov, i));
    }
    return run;
  }

  /// The truth with each nuisance moved either way, and the others following it.
  [[nodiscard]] Shifts shifted(const Truth& truth) const {
    const Eigen::MatrixXd covariance = nuisance_covariance(model_, truth.hypothesis);
    Shifts moved;
    for (int p = 0; p < covariance.rows(); ++p) {
      if (covariance(p, p) < 1e-12) continue;
      for (const double shift : {-kNuisanceShift, kNuisanceShift}) {
        const Eigen::VectorXd y = truth.hypothesis.truth + shift * covariance.col(p) / std::sqrt(covariance(p, p));
        moved.emplace_back(model_.space().coordinates()[p].axis.param, with_truth(model_, truth.hypothesis, y));
      }
    }
    return moved;
  }

  Verdict add_statistic(const Truth& truth, const PointCounts& counts, Json& row) const {
    const auto distances = distances_to_bounds(fitter_, truth.hypothesis.truth, truth.asimov.param());
    const std::map<std::string, Survival> formulae = {
        {"chi2", noncentral_chi2(0)},
        {"bounded_chi2", [&](double t) { return gaussian_p_value(t, distances[0], distances[1]); }}};
    row["t"] = describe_t(counts, formulae);
    for (const auto& [name, formula] : formulae) row["distance_from"][name] = distance_from(counts, formula);
    return judge(counts, study_.levels, distances);
  }

  Verdict add_nuisances(AddedToys& added, const Truth& truth, const Shifts& shifts, std::uint64_t toy_count,
                        Json& row) const {
    Verdict worst = kGraphical;
    row["nuisances"] = Json::array();
    for (const auto& [param, moved] : shifts) {
      const PointCounts& counts = added.count(added.prepare({moved}), {{0}}, toy_count)[0];
      const Json at = {{name_of(param), model_.point(moved.truth)[param]}};
      const Distribution distribution(counts, study_.levels);
      job_.check_critical_values(at, distribution);
      const Json own = distribution.to_json(at);
      const Verdict verdict =
          judge(counts, study_.levels, distances_to_bounds(fitter_, moved.truth, truth.asimov.param()));
      row["nuisances"].push_back({{"at", at},
                                  {"toys", own["toys"]},
                                  {"failed", own["failed"]},
                                  {"at_edge", own["at_edge"]},
                                  {"critical", own["critical"]},
                                  {"verdict", kVerdicts.at(verdict)}});
      worst = std::max(worst, verdict);
    }
    return worst;
  }

  Json describe_alternative(Truth& truth, const PointCounts& counts) const {
    const double noncentrality = truth.asimov.t(*alternative_);
    const Survival formula = noncentral_chi2(noncentrality);
    Json description = {{"tested", *alternative_},
                        {"noncentrality", noncentrality},
                        {"distance_from_noncentral_chi2", distance_from(counts, formula)},
                        {"t", describe_t(counts, {{"noncentral_chi2", formula}})}};
    for (const double level : study_.levels) {
      const RejectionRate power = measure_rejection_rate(counts, chi2_quantile(level, 1),
                                                         "the toys for the power at " + describe_point(truth.at()));
      description["power"].push_back(power.rate);
      description["power_errors"].push_back(power.error);
      job_.add_problem(power.problem);
    }
    return description;
  }

  Job& job_;
  const WideModel& model_;
  const Study& study_;
  const GlobalFitter& fitter_;
  std::deque<Truth> truths_;
  std::optional<double> alternative_;
  std::unique_ptr<ToyStudy> toys_;
};

}  // namespace

Json run_diagnose(const fs::path& study, const Options& options) {
  Job job("diagnose", study, study.stem(), options);
  interest_of(job.model.study());
  require_mocks(job.model);
  const GlobalFitter fitter(job.model);
  Diagnosis(job, fitter).run();
  return job.finish();
}

}  // namespace cosmobelt
