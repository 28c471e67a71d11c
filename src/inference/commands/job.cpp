#include "inference/commands/job.hpp"

#include "cluster/ranks.hpp"
#include "inference/best_fit.hpp"
#include "inference/resolved_study.hpp"
#include "inference/summary_file.hpp"
#include "inference/toys/audit.hpp"
#include "io/sha256.hpp"

namespace cosmobelt {
namespace {

Owner owner_of(const WideModel& model, const std::string& command, const std::string& name, const Options& options) {
  Json settings = toy_settings(model.study());
  settings["shard"] = fmt::format("{}/{}", options.shard, options.shards);
  const std::string hash = study_hash(model);
  return {options.study_text ? fmt::format("{}-{:.8}", name, sha256(hash + settings.dump())) : name,
          hash,
          {{command, settings}}};
}

}  // namespace

Job::Job(const std::string& command, const fs::path& study_file, const std::string& name, const Options& options)
    : options(options),
      engine(options.ranks != nullptr ? options.ranks->share(make_engine(options)) : make_engine(options)),
      model(load_study(study_file, options), options.data, engine->on_gpu() ? Device::cuda : Device::cpu),
      owner(owner_of(model, command, name, options)),
      folder(options.output_for(owner.name), owner, resolved_yaml(model)),
      checks(model,
             command == "verify"  ? kUnlimitedRuns
             : options.shards > 1 ? 0
                                  : model.study().exact_checks,
             options.threads),
      summary({{"format", kSummaryFormatVersion}, {"command", command}, {"provenance", provenance(model)}}) {
  summary["provenance"]["device"] = engine->name();
  summary["simulated"] =
      std::ranges::any_of(model.likelihood().terms(), [](const auto& term) { return term->about().simulated; });
  timing["setup_seconds"] = clock.seconds();
  summary["levels"] = model.study().levels;
  summary["output"] = options.output_for(owner.name).string();
}

void Job::require_residuals() const {
  const Term* term = model.likelihood().without_residuals();
  if (term == nullptr) return;
  const Setting& place = model.study().root.at("likelihood").at(term->about().name);
  place.fail(fmt::format("gives chi2 alone, and `{}` needs residuals; use {}, or run `fit` or `profile`",
                         summary["command"].get<std::string>(), term->about().substitute));
}

void Job::add_problem(const std::optional<std::string>& problem) {
  if (problem && !std::ranges::contains(problems_, *problem)) problems_.push_back(*problem);
}

void Job::add_intervals(std::span<const Interval> intervals) {
  for (Interval interval : intervals) {
    const bool rests_on_fits = interval.method != "parabola" && interval.method != "credible";
    for (Piece& piece : interval.pieces) {
      for (End* end : {&piece.lower, &piece.upper}) {
        if (end->kind == Limit::emulator_edge) {
          add_problem(fmt::format("an interval reaches the emulator's edge at {} = {:.6g}; {}",
                                  name_of(profile_->param()), end->value, get_domain_remedy(model)));
        }
        if (!rests_on_fits) continue;
        const Minimum& fit = profile_->at(end->value);
        const Bounds bounds = model.space().bounds_at(profile_->param(), end->value);
        end->active_bounds = find_active_bounds(model, fit.y, bounds);
        if (problems_.empty()) {  // one message is enough: the fits at other ends mostly share its cause
          add_problem(fit_problem(model, fit, bounds,
                                  fmt::format("the fit at {} = {:.6g}", name_of(profile_->param()), end->value)));
        }
      }
    }
    summary["intervals"].push_back(to_json(intervals_.emplace_back(std::move(interval))));
  }
}

void Job::add_toy_intervals(std::span<const ToyInterval> intervals) {
  for (const ToyInterval& interval : intervals) add_intervals({&interval.interval, 1});
  check_toy_intervals(intervals);
}

void Job::check_toy_intervals(std::span<const ToyInterval> intervals) {
  for (const ToyInterval& interval : intervals) {
    // A shard cannot add points or toys; `merge` does.
    const auto problem = options.shards == 1 ? interval.find_problem() : interval.invalid_toys_problem;
    if (problem) belt_problems_.try_emplace(interval.interval.method, *problem);
  }
}

void Job::add_best_fit(const Minimum& best) {
  summary["best_fit"] = fit_to_json(model, best.y);
  add_problem(fit_problem(model, best, model.space().bounds(), "the best fit"));
}

void Job::add_belt_row(const Json& at, const Distribution& distribution, const char* table) {
  summary[table].push_back(distribution.to_json(at));
  check_critical_values(at, distribution);
}

void Job::check_critical_values(const Json& at, const Distribution& distribution) {
  distribution.add_problems(at, belt_problems_);
}

fs::path Job::toy_file(const std::string& name) {
  const std::string command = summary["command"];
  if (command == "neyman") return folder.claim(name);
  const fs::path own = folder.claim(command);
  fs::create_directories(own);
  return own / name;
}

std::unique_ptr<ToyStudy> Job::prepare_toys(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                            bool is_stored) {
  const Stopwatch compiling;
  auto toys = ToyStudy::make(fitter, std::move(hypotheses), *engine, options.threads,
                             is_stored ? toy_file(ResultFolder::kCompiled) : fs::path());
  if (!summary.contains("compiled")) summary["compiled"] = toys->describe();
  if (toys->leaves_trained_h()) add_problem(untrained_h(model, "more than one toy in a thousand"));
  add_problem(toys->problem());
  timing["compile_seconds"] = timing.value("compile_seconds", 0.0) + compiling.seconds();
  return toys;
}

Tally Job::run_toys(const ToyStudy& toys, ToyRun run, int reserved) {
  const Study& study = model.study();
  run.tally_file = toy_file(ResultFolder::kTally);
  run.table_folder = toy_file(ResultFolder::kTables);
  run.after_batch = [&](std::uint64_t done) { checks.reach(done); };
  checks.plan_toys(toys, study.toys, reserved);
  Tally tally = count_toys(toys, run);
  checks.reach(study.toys);
  const std::uint64_t total = tally.toys() * toys.size();
  summary["toys"] = toy_settings(study);
  summary["toys"].update({{"done", tally.toys()}, {"total", total}});
  timing["toy_seconds"] = tally.seconds;
  timing["writing_seconds"] = tally.writing_seconds;
  timing["toys_per_second"] = static_cast<double>(total) / tally.seconds;
  if (options.shards == 1) add_audit(toys);
  return tally;
}

void Job::add_audit(const ToyStudy& toys) {
  const Study& study = model.study();
  const Stopwatch auditing;
  const Audit audit = audit_toys(toys, study.toys, study.audit);
  timing["audit_seconds"] = timing.value("audit_seconds", 0.0) + auditing.seconds();
  if (audit.passed && summary.contains("audit")) return;
  summary["audit"] = {{"toys", audit.toys},
                      {"over_0.01", audit.over_0_01},
                      {"over_0.02", audit.over_0_02},
                      {"max_change", audit.max_change},
                      {"rate_upper_bound", audit.get_upper_bound()}};
  if (audit.passed) return;
  add_problem(fmt::format(
      "refitting {} toys changed t by more than 0.01 in {} of them, above the limit of {}%; try the other --minimizer, "
      "or add data that remove the second minimum",
      audit.toys, audit.over_0_01, 100 * audit.get_rate_limit()));
}

std::vector<Interval> Job::add_profile(Profile& profile) {
  const Study& study = model.study();
  const Space& space = model.space();
  const std::string& param = name_of(profile.param());
  profile_ = &profile;
  std::vector<Interval> graphical;
  std::vector<Interval> corrected;
  for (const double level : study.levels) {
    graphical.push_back(graphical_interval(profile, level));
    corrected.push_back(boundary_corrected_interval(profile, level));
  }
  checks.check_profile(profile, corrected.back());

  add_best_fit(profile.best());
  std::optional<std::string> first_problem;
  for (const double value : profile.scan()) {
    const Minimum& fit = profile.at(value);
    Json row = {{"at", {{param, value}}}, {"chi2", fit.chi2 + model.likelihood().offset()}, {"t", profile.t(value)}};
    if (const auto exact = checks.exact_t(value)) row["t_exact"] = *exact;
    for (const double level : study.levels) row["cuts"].push_back(bounded_gaussian_cut(profile, level, value));
    row["params"] = params_to_json(model, fit.y);
    summary["profile"].push_back(row);
    if (!first_problem) {
      first_problem = fit_problem(model, fit, space.bounds_at(profile.param(), value),
                                  fmt::format("the fit at {} = {:.6g}", param, value));
    }
  }
  add_problem(first_problem);
  add_intervals(graphical);
  add_intervals(corrected);
  if (!study.methods.contains("parabola")) return corrected;
  if (const auto parabola = fit_parabola(profile.scan(), [&](std::size_t i) { return profile.t(profile.scan()[i]); })) {
    summary["parabola"] = {{"vertex", parabola->vertex}, {"sigma", parabola->sigma}};
    for (const double level : study.levels) {
      add_intervals(std::array{parabola_interval(*parabola, profile.allowed(), level)});
    }
  } else {
    add_problem(
        "no upward parabola fits the scan; give at least three points around the minimum, or remove `parabola` from "
        "methods");
  }
  return corrected;
}

Json Job::finish() {
  for (const auto& [kind, problem] : belt_problems_) add_problem(problem);
  for (const std::string& problem : checks.problems()) add_problem(problem);
  summary["exact"] = checks.to_json();
  summary["timing"] = {{"seconds", clock.seconds()}, {"exact_seconds", checks.seconds()}};
  summary["timing"].update(timing);
  summary["provenance"]["versions"] = folder.get_versions();
  summary["problems"] = problems_;
  folder.write_summary(summary);
  return summary;
}

}  // namespace cosmobelt
