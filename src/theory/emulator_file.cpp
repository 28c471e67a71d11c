// An emulator's file, and the card beside it.
#include "io/document_loader.hpp"
#include "io/text.hpp"
#include "theory/emulator.hpp"
#include "theory/redshift_nodes.hpp"

namespace cosmobelt {
namespace {

Json axes_to_json(const std::vector<Axis>& axes) {
  Json list = Json::array();
  for (const Axis& a : axes) {
    list.push_back(
        {{"param", name_of(a.param)}, {"min", a.lower}, {"max", a.upper}, {"power", a.power}, {"shift", a.shift}});
  }
  return list;
}

std::vector<Axis> axes_from_json(const Json& list, const ClassInput& settings) {
  std::vector<Axis> axes;
  for (const Json& a : list) {
    const std::string name = a.at("param");
    const auto param = find_param(name);
    if (!param && !settings.contains(name)) {
      throw InputError("the emulator varies {}, which this cosmobelt lacks; upgrade it", name);
    }
    axes.push_back({param ? *param : custom_param(name), a.at("min"), a.at("max"), a.at("power"), a.at("shift")});
    if (!param) axes.back().standard = parse_number(settings.at(name)).value_or(kInfinity);
    require_consistent(axes.back().lower < axes.back().upper && !std::isinf(axes.back().standard));
  }
  return axes;
}

bool maps(const Network& network, std::size_t inputs, std::size_t outputs) {
  return std::cmp_equal(network.inputs(), inputs) && std::cmp_equal(network.output.rows(), outputs) &&
         network.is_sound();
}

void check_shapes(const Emulator& emulator) {
  const auto& nodes = emulator.nodes;
  const std::size_t outputs =
      emulator.class_model.gives_tensors() ? 4 * nodes.size() : kSpectrumCount * nodes.size() + 1;
  require_consistent(maps(emulator.network, emulator.inputs({}).rows(), outputs));
  require_consistent(!emulator.expansion ||
                     maps(*emulator.expansion, emulator.expansion_inputs({}).rows(), 3 + 2 * kRedshiftNodes));
  require_consistent(emulator.epochs.rows() == 2 && emulator.epochs.cols() == emulator.epoch_terms(Point()).size() &&
                     emulator.epochs.allFinite());
}

Emulator emulator_from_json(const Json& stored) {
  const Json expansion = stored.value("expansion", Json());
  Emulator emulator{.class_model = class_model_from_json(stored.at("class_model")),
                    .class_version = stored.at("class_version"),
                    .domain = axes_from_json(stored.at("domain"), stored.at("class_model").at("settings")),
                    .hubble = {Param::h, stored.at("h").at(0), stored.at("h").at(1)},
                    .dark_energy_redshifts = stored.at("dark_energy_redshifts"),
                    .nodes = nodes_from_json(stored.at("nodes")),
                    .network = Network::from_json(stored.at("network")),
                    .epochs = matrix_from_json(stored.at("epochs")),
                    .expansion = expansion.is_null() ? std::nullopt : std::optional(Network::from_json(expansion))};

  check_shapes(emulator);
  return emulator;
}

}  // namespace

Json read_card(const fs::path& folder) {
  const fs::path file = folder / kCardFile;
  if (!fs::exists(file)) return Json::object();
  const Json card = Json::parse(read_file(file), nullptr, false);
  if (!card.is_object() || !card.contains("format")) throw InputError("{}: is damaged; restore it", file.string());
  if (card["format"] != 1) throw InputError("{}: was written by a newer cosmobelt; upgrade", file.string());
  return card;
}

Json class_model_to_json(const ClassModel& model) {
  return {
      {"settings", model.settings}, {"massive_neutrinos", model.neutrinos.massive}, {"N_ur", model.neutrinos.massless}};
}

ClassModel class_model_from_json(const Json& stored) {
  return {stored.at("settings"), {stored_integer(stored.at("massive_neutrinos"), 1, 3), stored.at("N_ur")}};
}

std::vector<int> nodes_from_json(const Json& stored) {
  std::vector<int> nodes;
  for (const Json& node : stored) nodes.push_back(stored_integer(node, nodes.empty() ? 2 : nodes.back() + 1, 10000));
  require_consistent(nodes.size() > Emulator::kLogRows);
  return nodes;
}

void Emulator::save(const fs::path& file) const {
  write_document(file, kFormat,
                 {{"class_version", class_version},
                  {"class_model", class_model_to_json(class_model)},
                  {"domain", axes_to_json(domain)},
                  {"h", {hubble.lower, hubble.upper}},
                  {"dark_energy_redshifts", dark_energy_redshifts},
                  {"nodes", nodes},
                  {"network", network.to_json()},
                  {"epochs", matrix_to_json(epochs)},
                  {"expansion", expansion ? expansion->to_json() : Json()}});
}

Emulator Emulator::load(const fs::path& file) { return load_document(file, kFormat, emulator_from_json); }

}  // namespace cosmobelt
