#include "train/training_set.hpp"

#include "io/document_loader.hpp"
#include "theory/class_outputs.hpp"
#include "theory/redshift_nodes.hpp"

namespace cosmobelt {
namespace {

TrainingRun run_from_json(const Json& stored, const TrainingSet& set) {
  constexpr int kMostRegions = 1000;
  const auto samples = from_bytes<float>(stored.at("float32"));
  TrainingRun run{{},
                  stored.at("held_out"),
                  stored_integer(stored.at("region"), -1, kMostRegions),
                  stored.at("derived"),
                  Eigen::Map<const Eigen::VectorXf>(samples.data(), std::ssize(samples)).cast<double>()};
  for (const auto& [name, value] : stored.at("inputs").items()) {
    const auto param = find_param(name);
    run.point[param ? *param : custom_param(name)] = value;
  }
  if (stored.contains("departure")) {
    run.point.departure = from_bytes<double>(stored["departure"]);
    require_consistent(run.point.departure.size() == 2 * kRedshiftNodes);
  }
  if (stored.contains("growth")) {
    run.growth = from_bytes<float>(stored["growth"]);
    require_consistent(run.growth.size() == kGrowthNames.size() * kGrowthNodeCount &&
                       std::ranges::all_of(run.growth, [](float value) { return std::isfinite(value); }));
  }
  run.point.complete();
  require_consistent(samples.size() == kSpectrumCount * set.nodes.size() && run.samples.allFinite());
  for (const char* name : {"h", "theta_s_100", "z_rec", "z_drag", "r_d", "Omega_m"}) {
    require_consistent(run.derived.contains(name));
  }
  require_consistent(set.class_model.gives_tensors() || run.derived.contains("sigma8"));
  return run;
}

TrainingSet set_from_json(const Json& stored) {
  TrainingSet set{class_model_from_json(stored.at("class_model")),
                  stored.at("class_version"),
                  nodes_from_json(stored.at("nodes")),
                  {}};
  for (const Json& run : stored.at("runs")) set.runs.push_back(run_from_json(run, set));
  return set;
}

}  // namespace

std::map<std::string, double> inputs_of(const Point& point) {
  std::map<std::string, double> values;
  for (const ParamInfo& known : all_params()) {
    if (known.role <= Role::tensor) values[known.name] = point[known.param];
  }
  for (const auto& [param, value] : point.custom()) values[name_of(param)] = value;
  return values;
}

const TrainingRun* find_run(const TrainingSet& set, const Point& point) {
  const auto found = std::ranges::find_if(set.runs, [&, inputs = inputs_of(point)](const TrainingRun& run) {
    return run.point[Param::omega_b] == point[Param::omega_b] && inputs_of(run.point) == inputs;
  });
  return found == set.runs.end() ? nullptr : &*found;
}

void TrainingSet::save(const fs::path& file) const {
  Json list = Json::array();
  for (const TrainingRun& run : runs) {
    const Eigen::VectorXf samples = run.samples.cast<float>();
    list.push_back({{"inputs", inputs_of(run.point)},
                    {"held_out", run.held_out},
                    {"region", run.region},
                    {"derived", run.derived},
                    {"float32", to_bytes(std::span<const float>(samples.data(), samples.size()))}});
    if (!run.point.departure.empty()) list.back()["departure"] = to_bytes(std::span(run.point.departure));
    if (!run.growth.empty()) list.back()["growth"] = to_bytes(std::span(run.growth));
  }
  write_document(file, kFormat,
                 {{"class_version", class_version},
                  {"class_model", class_model_to_json(class_model)},
                  {"nodes", nodes},
                  {"runs", list}});
}

TrainingSet TrainingSet::load(const fs::path& file) { return load_document(file, kFormat, set_from_json); }

}  // namespace cosmobelt
