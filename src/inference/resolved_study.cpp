#include "inference/resolved_study.hpp"

#include "inference/version.hpp"
#include "io/draws.hpp"
#include "io/sha256.hpp"
#include "io/text.hpp"

namespace cosmobelt {
namespace {

Json specs_to_json(const std::vector<ParamSpec>& specs) {
  Json block = Json::object();
  for (const ParamSpec& spec : specs) {
    Json& entry = block[name_of(spec.param)] = spec.fixed ? Json(*spec.fixed) : Json::object();
    if (spec.fixed) continue;
    if (spec.lower > -kInfinity) entry["min"] = spec.lower;
    if (spec.upper < kInfinity) entry["max"] = spec.upper;
    if (spec.measured) entry.update({{"measured", spec.measured->value}, {"sigma", spec.measured->sigma}});
    if (!spec.measured && !spec.usual_measurement) entry["measured"] = "none";
  }
  return block;
}

Json without_toy_settings(const WideModel& model) {
  const Study& study = model.study();
  Json resolved = {{"theory", {{"emulator", study.emulator}}},
                   {"likelihood", Json::object()},
                   {"params", specs_to_json(study.params)}};
  for (const auto& term : model.likelihood().terms()) {
    if (!term->about().settings.is_null()) resolved["likelihood"][term->about().name] = term->about().settings;
  }
  for (const auto& truth : study.truths) {
    for (const ParamSpec& spec : truth) {
      Json& values = resolved["truth"][name_of(spec.param)];
      if (!std::ranges::contains(values, Json(*spec.fixed))) values.push_back(*spec.fixed);
    }
  }
  for (const Interest& interest : study.interests) {
    resolved["interest"][name_of(interest.param)] =
        interest.values.empty() ? Json{{"points", interest.points}} : Json{{"values", interest.values}};
  }
  if (!study.null_point.empty()) resolved["null_point"] = specs_to_json(study.null_point);
  resolved["levels"] = study.levels;
  if (!study.methods.empty()) resolved["methods"] = study.methods;
  resolved["generate_at"] = generating_names()[static_cast<int>(study.generate_at)];
  if (study.precision) resolved["precision"] = *study.precision;
  if (study.coverage) resolved["coverage"] = *study.coverage;
  if (study.samples) resolved["samples"] = *study.samples;
  if (const auto& sweep = study.sweep) {
    resolved["sweep"][sweep->likelihood][sweep->setting.key()] = sweep->setting.numbers();
  }
  if (study.interests.size() == 2) resolved["nodes"] = study.nodes;
  resolved["exact_checks"] = study.exact_checks;
  resolved["exact_toys"] = study.exact_toys;
  resolved["audit"] = study.audit;
  return resolved;
}

/// A function's source does not tell what its globals or its files hold, so its values at some points stand for them.
std::string outside_behaviour(const WideModel& model) {
  const Likelihood& likelihood = model.likelihood();
  const Space& space = model.space();
  const Eigen::RowVectorXd reaches = Eigen::RowVectorXd::LinSpaced(12, 0, 1).array().square();
  const Eigen::MatrixXd moves = normal_draws({0, 0, kernel::kSetupStream}, space.size(), reaches.size()).array().sin();
  const Eigen::MatrixXd y = ((moves * reaches.asDiagonal()).colwise() + space.standard()).cwiseMax(-1).cwiseMin(1);
  const Eigen::MatrixXd predictions = model.evaluate(y).prediction;
  std::string values;
  for (const auto& prediction : predictions.colwise()) {
    const Eigen::VectorXd chi2 = likelihood.chi2_by_term(likelihood.data(), prediction);
    for (Eigen::Index i = 0; i < chi2.size(); ++i) {
      if (likelihood.terms()[i]->about().is_outside) values += fmt::format("{:.8e} ", chi2[i]);
    }
  }
  return values;
}

}  // namespace

Json toy_settings(const Study& study) {
  return {
      {"toys", study.toys}, {"seed", study.seed}, {"minimizer", minimizer_names()[static_cast<int>(study.minimizer)]}};
}

Study swept_study(const WideModel& model, double value) {
  const auto& [likelihood, setting] = model.study().sweep.value();
  Json resolved = without_toy_settings(model);
  std::vector<std::string> keys;
  for (auto& [name, block] : resolved["likelihood"].items()) {
    if (lower_case(name) != lower_case(likelihood)) continue;
    for (auto& [key, old] : block.items()) {
      if (lower_case(keys.emplace_back(key)) != lower_case(setting.key())) continue;
      old = value;
      Study study = read_study(Setting::parse(resolved.dump(), fmt::format("the study with {} = {}", key, value)));
      study.outside = model.study().outside;
      return study;
    }
  }
  setting.fail("is no setting of this likelihood; " + suggest(setting.key(), keys));
}

std::string resolved_yaml(const WideModel& model) {
  Json resolved = without_toy_settings(model);
  resolved.update(toy_settings(model.study()));
  std::string text;  // JSON values are valid YAML, and their quoting keeps users' text as text
  for (const auto& [key, value] : resolved.items()) {
    if (!value.is_object() || value.empty()) {
      text += fmt::format("{}: {}\n", key, value.dump());
      continue;
    }
    text += key + ":\n";
    for (const auto& [name, entry] : value.items()) text += fmt::format("  {}: {}\n", Json(name).dump(), entry.dump());
  }
  return text;
}

std::string study_hash(const WideModel& model) {
  Json content = without_toy_settings(model);
  content["theory"] = model.emulator_hash();
  for (Json& block : content["likelihood"]) {
    block.erase("path");
    for (Json& value : block) {
      if (value.is_string() && model.data_hashes().contains(value)) value = model.data_hashes().at(value);
    }
  }
  std::vector<std::string> hashes;
  for (const auto& [path, hash] : model.data_hashes()) hashes.push_back(hash);
  std::ranges::sort(hashes);
  content["data"] = hashes;
  if (!model.study().outside.empty()) content["behaviour"] = outside_behaviour(model);
  return sha256(content.dump());
}

Json provenance(const WideModel& model) {
  constexpr std::array kGenerators = {"exact", "approximate", "absent"};
  const auto& emulator = model.emulator();
  Json terms = Json::object();
  for (const auto& term : model.likelihood().terms()) {
    terms[term->about().name] = {{"data", term->about().simulated ? "simulated" : "observed"},
                                 {"generator", kGenerators.at(static_cast<int>(term->about().generator))}};
  }
  return {{"version", version()},
          {"class_version", emulator ? Json(emulator->class_version) : Json()},
          {"class_model", emulator ? class_model_to_json(emulator->class_model) : Json()},
          {"emulator", model.study().emulator},
          {"emulator_sha256", model.emulator_hash()},
          {"data_sha256", model.data_hashes()},
          {"study_sha256", study_hash(model)},
          {"terms", terms},
          {"seed", model.study().seed}};
}

}  // namespace cosmobelt
