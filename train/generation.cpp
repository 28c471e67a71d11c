#include "train/generation.hpp"

#include <mutex>

#include "io/parallel.hpp"
#include "io/progress.hpp"
#include "theory/class_outputs.hpp"

namespace cosmobelt {
namespace {

/// Whether CLASS gives the same with further settings, as it does if they only spell out its defaults.
bool changes_nothing(const ClassModel& model, const ClassModel& further) {
  Point point;
  point[Param::h] = 0.6732;
  const ClassResult before = run_class(model.input(point));
  const ClassResult after = run_class(further.input(point));
  return before.spectra.l_max == after.spectra.l_max && before.spectra.values.isApprox(after.spectra.values, 1e-5);
}

/// The same CLASS sources may be built under another fork name, or as the release, so the set takes the recipe's name.
void adopt_fork_name(const ClassInput& recipe_settings, TrainingSet& set) {
  ClassInput renamed = set.class_model.settings;
  renamed.erase(kForkKey);
  if (recipe_settings.contains(kForkKey)) renamed[kForkKey] = recipe_settings.at(kForkKey);
  if (renamed != set.class_model.settings && class_version(renamed) == set.class_version) {
    set.class_model.settings = renamed;
  }
}

/// Every l up to 32, then steps that grow to CLASS's own 20, and steps of 40 above l = 5000: 400 nodes to l = 8600.
std::vector<int> make_coarse_nodes(int l_max) {
  std::vector<int> nodes;
  for (int l = 2; l < l_max - 9; l += l < 5000 ? std::clamp(l / 16, 1, 20) : 40) nodes.push_back(l);
  nodes.push_back(l_max);
  return nodes;
}

TrainingSet open_for(const Recipe& recipe, const fs::path& file) {
  TrainingSet set = TrainingSet::load(file);
  adopt_fork_name(recipe.class_model.settings, set);
  ClassModel widened = set.class_model;
  for (const Axis& axis : recipe.domain) {
    const std::string& name = name_of(axis.param);
    if (is_custom(axis.param)) widened.settings.try_emplace(name, recipe.class_model.settings.at(name));
  }
  Point probe;
  probe[Param::mnu] = 1;  // above the minimum of either mass ordering
  if (widened.input(probe) != recipe.class_model.input(probe) ||
      (widened.settings != set.class_model.settings && !changes_nothing(set.class_model, widened))) {
    throw InputError(
        "{}: was made with other CLASS settings than the recipe's; choose another training_set or --output",
        file.string());
  }
  set.class_model = widened;
  const Point standard = standard_point(recipe.domain);
  for (TrainingRun& run : set.runs) {
    for (const auto& [param, value] : standard.custom()) {
      if (!run.point.custom().contains(param)) run.point[param] = value;
    }
  }
  return set;
}

/// CLASS can return nonsense without an error.
TrainingRun make_run(const TrainingSet& set, const DesignPoint& wanted) {
  const ClassResult result = run_class(set.class_model.input(wanted.point));
  for (int l = 2; l <= set.nodes.back(); ++l) {
    if (result.spectra.l_max < l || result.spectra(Spectrum::TT, l) <= 0 || result.spectra(Spectrum::EE, l) <= 0) {
      throw ClassError(fmt::format("CLASS gave no positive TT and EE at l = {}", l));
    }
  }
  TrainingRun run{wanted.point, wanted.held_out, wanted.region, result.derived,
                  sample_at_nodes(result.spectra, set.nodes).cast<float>().cast<double>()};
  for (const char* name : kGrowthNames) {
    if (!result.background.contains(name)) continue;
    for (const double value : result.background.at(name)) run.growth.push_back(static_cast<float>(value));
  }
  Point derived = wanted.point;
  result.derive(derived, set.class_model.neutrinos);
  run.point.departure = derived.departure;
  run.point.complete();
  return run;
}

}  // namespace

/// Any held-out run of a region serves to test it, so those of an earlier design count.
std::vector<DesignPoint> missing_points(const Recipe& recipe, const TrainingSet& set) {
  std::map<int, std::size_t> tests;
  for (const TrainingRun& run : set.runs) tests[run.region] += run.held_out && contains(recipe.domain, run.point);
  std::vector<DesignPoint> missing;
  for (const DesignPoint& wanted : make_design(recipe)) {
    if (find_run(set, wanted.point) != nullptr) continue;
    const SampleRegion& region = recipe.regions[wanted.region];
    if (!wanted.held_out || tests[wanted.region]++ < region.held_out + region.listed.size()) missing.push_back(wanted);
  }
  return missing;
}

/// Runs join the set in the design's order, so the file does not depend on which worker was quicker.
void add_runs(const Recipe& recipe, const std::vector<DesignPoint>& missing, int threads, TrainingSet& set) {
  if (missing.empty()) return;
  if (const std::string version = class_version(set.class_model.settings); set.class_version != version) {
    throw InputError("{}: was made with CLASS {}, but this build has {}; choose another training_set or --output",
                     recipe.training_set.string(), set.class_version, version);
  }
  fs::create_directories(fs::absolute(recipe.training_set).parent_path());
  std::map<std::size_t, std::optional<TrainingRun>> waiting;
  std::size_t next = 0;
  std::size_t saved = set.runs.size();
  std::mutex mutex;
  Progress progress("CLASS runs", missing.size());
  Stopwatch since_saved;
  parallel_for(missing.size(), class_workers(set.class_model.settings, threads), [&](std::size_t i) {
    std::optional<TrainingRun> run;
    std::string failure;
    try {
      run = make_run(set, missing[i]);
    } catch (const ClassError& error) {
      failure = fmt::format("at {}, {}", Json(inputs_of(missing[i].point)).dump(), error.what());
    }
    const std::scoped_lock lock(mutex);
    if (!run && ++set.failed > 2 + std::ssize(set.runs) / 20) {
      recipe.root.fail(fmt::format(
          "too many runs fail, the last {}; correct the `class` block or narrow the domain (finished runs are kept)",
          failure));
    }
    waiting[i] = std::move(run);
    for (; waiting.contains(next); waiting.erase(next++)) {
      if (waiting[next]) set.runs.push_back(*waiting[next]);
    }
    if (set.runs.size() > saved && (since_saved.seconds() > 1 || next == missing.size())) {
      set.save(recipe.training_set);
      saved = set.runs.size();
      since_saved = Stopwatch();
    }
    progress.advance(1);
  });
}

TrainingSet open_training_set(const Recipe& recipe) {
  if (fs::exists(recipe.training_set)) return open_for(recipe, recipe.training_set);
  return {recipe.class_model,
          class_version(recipe.class_model.settings),
          recipe.has_coarse_nodes ? make_coarse_nodes(recipe.l_max) : multipole_nodes(recipe.l_max),
          {}};
}

std::vector<TrainingRun> borrowed_runs(const Recipe& recipe, const std::vector<int>& nodes) {
  std::vector<TrainingRun> borrowed;
  for (const fs::path& file : recipe.borrowed_sets) {
    TrainingSet set = open_for(recipe, file);
    if (set.nodes != nodes) {
      throw InputError("{}: has other multipole nodes than the recipe's set; remove it from `borrow`", file.string());
    }
    for (TrainingRun& run : set.runs) {
      if (run.held_out || !recipe.hubble.contains(run.derived.at("h"))) continue;
      run.region = std::max(run.region, 0);  // another recipe's study is not this one's
      borrowed.push_back(std::move(run));
    }
  }
  return borrowed;
}

}  // namespace cosmobelt
