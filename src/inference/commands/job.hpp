// What every command has in common: the model, the device, the result folder, the checks and the summary.
#pragma once

#include "inference/commands/commands.hpp"
#include "inference/exact_checks.hpp"
#include "inference/neyman/toy_curve.hpp"
#include "inference/result_folder.hpp"
#include "inference/toys/toy_run.hpp"
#include "io/progress.hpp"

namespace cosmobelt {

class Job {
 public:
  /// The budget of `verify`, whose CLASS runs follow from the study.
  static constexpr int kUnlimitedRuns = 1'000'000;

  /// `name` gives the default result folder.
  Job(const std::string& command, const fs::path& study_file, const std::string& name, const Options& options);

  /// Refuses a likelihood that gives chi2 alone.
  void require_residuals() const;

  void add_problem(const std::optional<std::string>& problem);

  /// These need add_profile() first. The ends get their active bounds, and are kept for check_ends().
  void add_intervals(std::span<const Interval> intervals);
  void add_toy_intervals(std::span<const ToyInterval> intervals);
  [[nodiscard]] const std::vector<Interval>& get_intervals() const { return intervals_; }

  /// Records the first reason, for each method, why such intervals must not be quoted.
  void check_toy_intervals(std::span<const ToyInterval> intervals);

  /// Has CLASS check the ends of every interval that was added.
  void check_ends() { checks.check_ends(*profile_, intervals_); }

  void add_best_fit(const Minimum& best);

  /// Adds a row to one of the summary's tables of toys, and checks its critical values.
  void add_belt_row(const Json& at, const Distribution& distribution, const char* table = "belt");

  /// Records whether too few toys, or invalid ones, make its critical values unquotable.
  void check_critical_values(const Json& at, const Distribution& distribution);

  void add_audit(const ToyStudy& toys);

  /// Compiles the study, and records how well. Unless `is_stored`, a run that resumes compiles it again.
  std::unique_ptr<ToyStudy> prepare_toys(const GlobalFitter& fitter, std::vector<Hypothesis> hypotheses,
                                         bool is_stored = true);

  /// Counts the wanted toys into this command's files, with the checks by CLASS and the audit. `reserved` CLASS runs
  /// are left for later.
  Tally run_toys(const ToyStudy& toys, ToyRun run, int reserved = 0);

  /// The path of one of this command's files of toys.
  fs::path toy_file(const std::string& name);

  /// Adds the best fit, the profile and the intervals that need no toys. Returns the boundary-corrected ones.
  /// `profile` must outlive the calls that add and check intervals.
  std::vector<Interval> add_profile(Profile& profile);

  /// Completes the summary, writes it and returns it.
  Json finish();

  Stopwatch clock;
  Options options;
  std::unique_ptr<ToyEngine> engine;
  WideModel model;
  Owner owner;
  ResultFolder folder;
  ExactChecks checks;
  Json summary;
  Json timing = Json::object();

 private:
  Profile* profile_ = nullptr;
  std::vector<Interval> intervals_;
  std::vector<std::string> problems_;
  std::map<std::string, std::string> belt_problems_;  ///< the first of each kind
};

}  // namespace cosmobelt
