// A study's answer from the emulator, beside that from CLASS.
#include "inference/best_fit.hpp"
#include "inference/commands/added_toys.hpp"
#include "inference/corrected_fit.hpp"
#include "inference/tested_points.hpp"
#include "io/parallel.hpp"

namespace cosmobelt {
namespace {

class Verification {
 public:
  Verification(Job& job, const GlobalFitter& fitter)
      : job_(job), study_(job.model.study()), fitter_(fitter), tested_(fitter, job.options.threads) {}

  Json run() {
    correct_points();
    if (tested_.profile) {
      job_.add_profile(*tested_.profile);
    } else {
      job_.add_best_fit(tested_.best);
    }
    if (!tested_.points.empty() && job_.model.likelihood().without_generator() == nullptr) run_toys();
    for (const auto& [interval, end] : crossings(job_.get_intervals())) {
      const Range scanned = tested_.profile->scanned();
      if (end.value < scanned.lower || end.value > scanned.upper) continue;  // only a parabola reaches past the scan
      job_.checks.record_end(*tested_.profile, *interval, end, tested_.profile->t(end.value) + correction_at(end.value),
                             true);
    }
    add_times();
    return result_;
  }

 private:
  void correct_points() {
    const WideModel& model = job_.model;
    std::vector<Eigen::VectorXd> ys = {tested_.best.y};
    std::vector<Bounds> bounds = {model.space().bounds()};
    for (const TestedPoint& point : tested_.points) {
      ys.push_back(point.fit.y);
      bounds.push_back(point.hypothesis.conditional);
    }
    fits_ = correct_fits(model, job_.checks, ys, bounds);
    job_.checks.record_best_fit(tested_.best.y, fits_[0].first_prediction);
    const double lowest = std::ranges::min(fits_, {}, &CorrectedFit::chi2).chi2;
    const auto row = [&](const Minimum& emulated, const CorrectedFit& exact) {
      return Json{{"chi2", emulated.chi2 + model.likelihood().offset()},
                  {"chi2_exact", exact.chi2 + model.likelihood().offset()},
                  {"params_exact", params_to_json(model, exact.y)}};
    };
    result_ = {{"best_fit", row(tested_.best, fits_[0])}, {"tests", Json::array()}};
    for (std::size_t i = 0; i < tested_.points.size(); ++i) {
      const TestedPoint& point = tested_.points[i];
      const double t = std::max(point.fit.chi2 - tested_.best.chi2, 0.0);
      const double t_exact = fits_[i + 1].chi2 - lowest;
      corrections_.push_back(t_exact - t);
      result_["tests"].push_back({{"at", point.at}, {"t", t}, {"t_exact", t_exact}});
      result_["tests"].back().update(row(point.fit, fits_[i + 1]));
      job_.checks.record_test(point.at, t, t_exact);
      if (is_on_scan(i)) job_.checks.record_scan_point(tested_.profile->scan()[i], t_exact);
    }
  }

  [[nodiscard]] bool is_on_scan(std::size_t point) const {
    return tested_.profile && point < tested_.profile->scan().size();
  }

  /// Of t, between the scan's points.
  [[nodiscard]] double correction_at(double value) const {
    const auto& scan = tested_.profile->scan();
    const auto i = std::upper_bound(scan.begin() + 1, scan.end() - 1, value) - scan.begin();
    return std::lerp(corrections_[i - 1], corrections_[i], (value - scan[i - 1]) / (scan[i] - scan[i - 1]));
  }

  /// Adds the intervals that they give.
  void run_toys() {
    std::vector<Hypothesis> hypotheses;
    ToyRun run{.wanted = {0, study_.toys}};
    for (const Json& row : result_["tests"]) {
      run.statistics.push_back({hypotheses.size(), row["t"]});
      hypotheses.push_back(tested_.points[hypotheses.size()].hypothesis);
    }
    const auto toys = job_.prepare_toys(fitter_, hypotheses);
    const Tally tally = job_.run_toys(*toys, run, Job::kUnlimitedRuns);
    job_.summary["toys"]["generated_at"] = "conditional";
    std::vector<Distribution> distributions;
    Belt belt;
    for (std::size_t i = 0; i < toys->size(); ++i) {
      distributions.emplace_back(tally.points[i], study_.levels);
      if (is_on_scan(i) || !tested_.profile) job_.add_belt_row(tested_.points[i].at, distributions[i]);
      if (is_on_scan(i)) belt.emplace(tested_.profile->scan()[i], distributions[i]);
    }
    if (tested_.profile) {
      AddedToys added(job_, fitter_, *toys);
      add_neyman_intervals(job_, added, *tested_.profile, std::move(belt),
                           [&](double value) { return tested_.profile->hypothesis(value); });
    }
    fit_mocks_of_class(*toys, distributions);
    check_toys(*toys, distributions, tally);
  }

  /// How often the emulator's critical values accept mocks that CLASS generated, and the same noise on its own mean.
  void fit_mocks_of_class(const ToyStudy& toys, const std::vector<Distribution>& distributions) {
    const std::size_t count = std::min(study_.toys, toys.batch_size() / 8);
    std::vector<Json> rows(toys.size());
    parallel_for(toys.size(), toys.threads(), [&](std::size_t i) {
      std::vector<kernel::ToyResult> results(count);
      for (const bool by_class : {false, true}) {
        toys.run_about(i,
                       by_class ? toys.mean_of(fits_[i + 1].first_prediction) : toys.mean_at(toys.hypothesis(i).truth),
                       true, 0, results, {});
        for (std::size_t l = 0; l < study_.levels.size(); ++l) {
          const auto accepted = std::ranges::count_if(results, [&](const kernel::ToyResult& toy) {
            return toy.t <= distributions[i].critical(l)[0] + kernel::kTieTolerance && !toy.failed();
          });
          rows[i][l]["level"] = study_.levels[l];
          rows[i][l][by_class ? "from_class" : "from_emulator"] =
              static_cast<double>(accepted) / static_cast<double>(count);
        }
      }
    });
    for (std::size_t i = 0; i < rows.size(); ++i) result_["tests"][i]["mocks_accepted"] = rows[i];
  }

  /// Two in three are random. The others lie next to the critical value, where a decision can flip.
  void check_toys(const ToyStudy& toys, const std::vector<Distribution>& distributions, const Tally& tally) {
    using Pick = ExactChecks::Pick;
    const auto count = static_cast<std::size_t>(study_.exact_toys);
    std::vector<ExactChecks::PickedToy> picked;
    picked.reserve(count);
    for (std::size_t k = 0; k < count; ++k) {
      const bool is_near = k % 3 == 1;
      picked.push_back(ExactChecks::pick_toy(toys, (2 * k + 1) * toys.size() / (2 * count), study_.toys,
                                             is_near ? Pick::near_critical : Pick::random, is_near ? k / 3 + 1 : k));
    }
    const std::vector<double> exact = job_.checks.check_toys(toys, picked);
    if (exact.empty()) return;
    Eigen::ArrayXd errors(count);
    std::vector<double> flipped_shares;
    Json flips = Json::array();
    for (std::size_t k = 0; k < count; ++k) {
      const auto& toy = picked[k];
      const double critical = distributions[toy.point].critical(study_.levels.size() - 1)[0];
      const double error = errors[static_cast<Eigen::Index>(k)] = exact[k] - toy.t;
      if ((toy.t > critical) != (exact[k] > critical)) {
        flips.push_back({{"at", tested_.points[toy.point].at},
                         {"toy", toy.index},
                         {"t", toy.t},
                         {"t_exact", exact[k]},
                         {"critical", critical}});
      }
      if (toy.pick != Pick::near_critical) continue;
      const auto above = [histogram = total_histogram(tally.points[toy.point])](double t) {
        return share_above(histogram, PointCounts::position_of(static_cast<float>(std::max(t, 0.0))));
      };
      flipped_shares.push_back(std::abs(above(critical - error) - above(critical)));
    }
    result_["toys"] = {{"checked", count},
                       {"near_critical", flipped_shares.size()},
                       {"t_error", std::sqrt(errors.square().mean())},
                       {"flips", flips}};
    if (flipped_shares.empty()) return;
    result_["toys"]["flipped_share"] =
        std::reduce(flipped_shares.begin(), flipped_shares.end()) / static_cast<double>(flipped_shares.size());
  }

  /// Wall times on this run's threads. Those with CLASS are its runs times the time that one took here.
  void add_times() {
    constexpr double kGaussNewtonSteps = 3;
    const double per_run = job_.checks.seconds_per_run() / job_.options.threads;
    const double toys = job_.summary.contains("toys") ? job_.summary["toys"]["total"].get<double>() : 0;
    const double fits = static_cast<double>(fits_.size()) + 2 * toys;
    Json& times =
        result_["seconds"] = {{"class_run", job_.checks.seconds_per_run()},
                              {"emulator", job_.clock.seconds() - job_.checks.seconds()},
                              {"class_alone", fits * kGaussNewtonSteps * (job_.model.space().size() + 1) * per_run}};
    const Json card = read_card(job_.model.emulator_folder());
    if (!card.contains("training_runs")) return;
    double runs = card["training_runs"];
    for (const Json& region : card.at("held_out")) runs += region.at("runs").get<double>();
    times["training"] = runs * per_run;
  }

  Job& job_;
  const Study& study_;
  const GlobalFitter& fitter_;
  TestedPoints tested_;
  std::vector<CorrectedFit> fits_;  ///< the best fit, then the tested points
  std::vector<double> corrections_;
  Json result_;
};

}  // namespace

Json run_verify(const fs::path& study, const Options& options) {
  Job job("verify", study, study.stem(), options);
  job.require_residuals();
  if (!job.checks.is_needed()) {
    job.model.study().root.fail("uses nothing that is emulated, so there is nothing to verify");
  }
  const GlobalFitter fitter(job.model);
  const Json result = Verification(job, fitter).run();
  job.summary["verify"] = result;
  return job.finish();
}

}  // namespace cosmobelt
