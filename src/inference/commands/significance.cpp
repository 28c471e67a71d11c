#include "inference/best_fit.hpp"
#include "inference/commands/job.hpp"
#include "inference/diagnostics.hpp"
#include "inference/gaussian.hpp"
#include "inference/importance.hpp"
#include "inference/neyman/generating.hpp"
#include "inference/tested_points.hpp"

namespace cosmobelt {
namespace {

/// Below this t, plain toys do as well as any.
constexpr double kWorthShifting = 4;

/// Beyond this t, 8 sigma, the tail is only bounded: shifted mocks would leave any emulator.
constexpr double kFarthestShift = 64;

constexpr std::size_t kShiftCount = 56;

Json with_sigma(double p_value, double error) {
  const double sigma = std::max(normal_score(p_value / 2), 0.0);
  return {{"p_value", p_value},
          {"error", error},
          {"sigma", sigma},
          {"sigma_error", std::abs(sigma - normal_score(std::min(p_value + error, 1.0) / 2))}};
}

/// Replaces the plain toys' answer if it is the more precise one.
void add_importance(Job& job, const ToyStudy& toys, double t) {
  constexpr double kTrustworthy = 100;  // effective toys
  const double sampled = std::min(t, kFarthestShift);
  const TailEstimate tail =
      sample_tail(toys, {0, sampled}, find_shifts(toys, {0, sampled}, kShiftCount), job.model.study().toys);
  Json& significance = job.summary["significance"];
  const Json plain = significance["plain"];
  significance["importance"] = {
      {"toys", tail.toys}, {"effective_toys", tail.effective_toys}, {"p_value", tail.p_value}, {"error", tail.error}};
  if (tail.effective_toys < kTrustworthy || (plain["exceeding"] > 0 && plain["error"] < tail.error)) return;
  significance.update(with_sigma(tail.p_value, tail.error));
  significance.update({{"method", "importance"}, {"is_upper_bound", sampled < t}});
  const double count = plain["toys"];
  const double expected = count * tail.p_value;
  if (plain["exceeding"].get<double>() > expected + 5 * std::hypot(std::sqrt(expected), count * tail.error) + 2) {
    job.add_problem("plain toys exceed the observed t more often than importance sampling finds; raise `toys`");
  }
  if (tail.in_doubt > tail.error) {
    job.add_problem("shifted toys failed or met the emulator's edge, enough to move the p-value; " +
                    get_domain_remedy(job.model));
  }
}

}  // namespace

Json run_significance(const fs::path& study_file, const Options& options) {
  Job job("significance", study_file, study_file.stem(), options);
  const WideModel& model = job.model;
  const Study& study = model.study();
  const Space& space = model.space();
  if (study.null_point.empty()) {
    study.root.fail("this command needs a hypothesis to test; add, for example, `null_point: {w0: -1}`");
  }
  require_mocks(model);
  const GlobalFitter fitter(model);
  const auto [at, null, plugged_in] = null_point(fitter);
  const Bounds& bounds = plugged_in.conditional;
  ToyRun run{.scan = {{}}, .wanted = {0, study.toys}};
  for (const ParamSpec& spec : study.null_point) run.scan[0].push_back(*spec.fixed);
  const Minimum best = fitter.fit(model.likelihood().data(), space.bounds(), null.y);
  const double t = std::max(null.chi2 - best.chi2, 0.0);
  job.add_best_fit(best);
  job.summary["null_fit"] = fit_to_json(model, null.y);
  job.add_problem(fit_problem(model, null, bounds, "the fit at the null point"));
  const auto t_exact = job.checks.check_test(best, null, at, 0);

  const Hypothesis hypothesis = generating_points(fitter, {plugged_in}, *job.engine, options.threads)[0];
  const bool shifts = model.likelihood().is_additive() && t > kWorthShifting;
  std::vector<Hypothesis> region = {hypothesis};
  if (shifts) {  // the compiled model must hold where the shifted toys go
    for (const Shift& shift : find_shifts(*ToyStudy::make(fitter, region, *job.engine, options.threads),
                                          {0, std::min(t, kFarthestShift)}, kShiftCount)) {
      region.push_back({shift.y, bounds, space.bounds(), hypothesis.interest, false});
    }
    region.insert(region.end(), region.size() / 4, hypothesis);
  }
  const auto toys = job.prepare_toys(fitter, region)->with({hypothesis});
  run.statistics = {{0, t}};
  const Tally tally = job.run_toys(*toys, run);
  job.summary["toys"]["generated_at"] = generating_names()[static_cast<int>(study.generate_at)];
  job.add_belt_row(at, Distribution(tally.points[0], study.levels));

  const Json row = job.summary["belt"][0];
  const int dimensions = static_cast<int>(study.null_point.size());
  Json& significance = job.summary["significance"] = {{"at", at}, {"t", t}};
  if (t_exact) significance["t_exact"] = *t_exact;
  significance.update(with_sigma(row["p_value"], row["p_value_error"]));
  significance.update({{"method", "plain"}, {"is_upper_bound", row["exceeding"] == 0}, {"convention", "two-sided"}});
  significance["wilks"] = {{"degrees_of_freedom", dimensions},
                           {"p_value", chi2_p_value(t, dimensions)},
                           {"sigma", normal_score(chi2_p_value(t, dimensions) / 2)}};
  significance["plain"] = {{"toys", row["toys"]},
                           {"exceeding", row["exceeding"]},
                           {"p_value", row["p_value"]},
                           {"error", row["p_value_error"]}};
  significance["distribution"] =
      describe_t(tally.points[0], {{"chi2", [&](double value) { return chi2_p_value(value, dimensions); }}});
  if (shifts) add_importance(job, *toys, t);
  if (significance["method"] == "plain" && t > kernel::kTieTolerance) {
    job.add_problem(
        check_tail(tally.points[0], t, row["p_value_error"], "the toys at " + describe_point(at), "the p-value"));
  }
  if (const double allowance = nuisance_allowance(study); allowance > 0) {
    significance.update(
        with_sigma(std::min(significance["p_value"].get<double>() + allowance, 1.0), significance["error"]));
  }
  return job.finish();
}

}  // namespace cosmobelt
