#include "train/card.hpp"

#include "io/progress.hpp"
#include "io/sha256.hpp"
#include "likelihood/catalogue.hpp"

namespace cosmobelt {
namespace {

/// CLASS's spectra for the standard cosmology: simulated surveys observe them, and tensors are judged on top of them.
TrueSky standard_sky(const ClassModel& model, Point point = {}) {
  const ClassModel scalars = model.gives_tensors() ? ClassModel{default_class_settings(), model.neutrinos} : model;
  const ClassResult result = run_class(scalars.input(point));
  result.derive(point, model.neutrinos);
  return {point, result.spectra, {result.spectra.l_max, 1}};
}

}  // namespace

CardWriter::CardWriter(const Recipe& recipe, const fs::path& data_folder, bool validates) : recipe_(recipe) {
  if (recipe.class_model.gives_tensors()) scalars_ = standard_sky(recipe.class_model).scalars;
  TermContext context{data_folder, scalars_ ? scalars_->l_max : recipe.l_max, recipe.class_model.neutrinos,
                      [&] { return standard_sky(recipe.class_model); }};
  const auto entries = [&](const Setting& root, const char* key, bool wanted) {
    return wanted && root.find(key) != nullptr ? root.at(key).entries() : std::vector<Setting>();
  };
  for (const Setting& metric : entries(recipe.root, "validate", validates)) {
    metrics_.emplace_back(metric.key(), load_terms(metric.entries(), context));
  }
  if (recipe.goal) {
    metrics_.emplace_back("the study",
                          load_terms(entries(Setting::load(recipe.goal->study), "likelihood", true), context));
  }
  for (const Setting& block : entries(recipe.root, "compare", validates)) {
    if (scalars_ || metrics_.empty()) block.fail("needs scalar modes, and likelihoods under `validate`");
    add_class_settings(block, compared_.emplace_back(block.key(), recipe.class_model).second);
  }
}

Json CardWriter::held_out_errors(const Emulator& emulator, const std::vector<TrainingRun>& runs) const {
  Json errors = {{"runs", runs.size()}, {"d2", Json::object()}, {"relative_error", relative_errors(emulator, runs)}};
  for (const auto& [name, likelihood] : metrics_) {
    errors["d2"][name] = summarise_errors(whitened_errors(emulator, likelihood, runs, scalars_ ? &*scalars_ : nullptr));
  }
  return errors;
}

Json CardWriter::distance_to(const ClassModel& other) const {
  const TrueSky own = standard_sky(recipe_.class_model);
  const TrueSky theirs = standard_sky(other, own.point);
  Json distances;
  for (const auto& [name, likelihood] : metrics_) {
    distances[name] = two_digits(squared_distances(likelihood, {own.scalars, {own.point}},
                                                   {theirs.scalars.resized(own.scalars.l_max), {theirs.point}})[0]);
  }
  return distances;
}

Json CardWriter::make(const FittedEmulator& fitted, const TrainingSet& set, const fs::path& output) const {
  const Emulator& emulator = fitted.emulator;
  const auto from_output = [&](const fs::path& path) {
    return fs::relative(fs::absolute(path), fs::absolute(output)).string();
  };
  Json card = {{"format", 1},
               {"recipe", from_output(recipe_.root.file())},
               {"training_set", from_output(recipe_.training_set)},
               {"training_set_sha256", sha256(read_file(recipe_.training_set))},
               {"class_version", set.class_version},
               {"class_model", class_model_to_json(set.class_model)},
               {"l_max", recipe_.l_max},
               {"domain", Json::object()},
               {"training_runs", fitted.runs},
               {"failed_runs", set.failed},
               {"outliers", Json::array()},
               {"held_out", Json::object()}};
  for (const Point& point : fitted.outliers) card["outliers"].push_back(inputs_of(point));
  for (const Axis& axis : emulator.domain) {
    card["domain"][name_of(axis.param)] = {{"min", axis.lower}, {"max", axis.upper}};
  }
  card["domain"]["w0 + wa"] = {{"max", kMaxEarlyW}};
  if (emulator.limits_h()) card["domain"]["h"] = {{"min", emulator.hubble.lower}, {"max", emulator.hubble.upper}};
  for (int r = kStudyRegion; r < std::ssize(recipe_.regions); ++r) {
    auto held_out = select_runs(set.runs, emulator.domain, true);
    std::erase_if(held_out, [&](const TrainingRun& run) { return run.region != r; });
    if (held_out.empty()) continue;
    card["held_out"][r == kStudyRegion ? "at the fits of toys" : recipe_.regions[r].name] =
        held_out_errors(emulator, held_out);
  }
  for (const auto& [name, model] : compared_) {
    tell("Running CLASS with " + name);
    card["other_settings"][name] = {{"settings", model.settings}, {"d2", distance_to(model)}};
  }
  return card;
}

}  // namespace cosmobelt
