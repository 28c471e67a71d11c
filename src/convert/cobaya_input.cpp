#include "convert/cobaya_input.hpp"

#include <fmt/ranges.h>

#include <set>

#include "convert/theory_settings.hpp"
#include "io/text.hpp"
#include "io/yaml_document.hpp"
#include "likelihood/catalogue.hpp"
#include "likelihood/outside.hpp"

namespace cosmobelt {
namespace {

/// Other code for the same released data.
const std::map<std::string, std::string> kEquivalents = {
    {"planck_2018_lowl.TT_clik", "planck_2018_lowl.TT"},
    {"planck_2018_lowl.EE_clik", "planck_2018_lowl.EE"},
    {"planck_2018_lensing.clik", "planck_2018_lensing.native"},
    {"planck_2018_highl_plik.TT_lite", "planck_2018_highl_plik.TT_lite_native"},
    {"planck_2018_highl_plik.TTTEEE_lite", "planck_2018_highl_plik.TTTEEE_lite_native"},
    {"bao.desi_dr2.desi_bao_all", "bao.desi_dr2"}};

/// Cobaya passes the parameters that a likelihood declares to the theory too, but a study keeps them within the term.
void check_likelihood_params(const fs::path& file, const std::string& likelihood, const YAML::Node& params,
                             Draft& draft) {
  if (!params.IsMap()) return;
  for (const auto& [name, entry] : cobaya_entries(file, params)) {
    const auto param = find_param(name);
    const bool is_cosmological = param ? info(*param).role != Role::nuisance : is_constant_input(name);
    if (is_cosmological && !entry.IsNull() && (!entry.IsMap() || entry["prior"] || entry["value"])) {
      draft.add_unconverted(fmt::format("likelihood.{}.params.{}", likelihood, name),
                            "has the name of a cosmological parameter; move it to the top-level params, or rename it");
    }
  }
}

void convert_likelihood(const fs::path& file, const std::string& name, const YAML::Node& block, Draft& draft) {
  static const std::set<std::string> for_the_sampler = {"speed", "aliases", "type", "stop_at_error", "version"};
  YAML::Node options(YAML::NodeType::Map);
  std::vector<std::string> null_options;
  if (block.IsScalar()) options["external"] = block;
  for (const auto& [key, value] : block.IsScalar() ? CobayaEntries() : cobaya_entries(file, block)) {
    if (for_the_sampler.contains(key)) continue;
    if (value.IsNull()) {
      if (key != "params" && key != "prior") null_options.push_back(key);
      continue;
    }
    if (key == "params") check_likelihood_params(file, name, value, draft);
    const bool is_path = (key == "path" || key == "python_path") && value.IsScalar() && value.Scalar() != "global";
    options[key] = is_path ? YAML::Node(fs::absolute(value.Scalar()).lexically_normal().string()) : value;
  }
  const std::string own = kEquivalents.contains(name) ? kEquivalents.at(name) : name;
  const bool only_selects = own == name && options.size() == 1 && std::as_const(options)["dataset_params"];
  if (std::ranges::contains(likelihood_names(), own) && (options.size() == 0 || only_selects)) {
    if (std::as_const(draft.likelihood)[own]) throw InputError("{}: holds {} twice; keep one", file.string(), own);
    draft.likelihood[own] = options;
    if (own != name) draft.notes.push_back(fmt::format("likelihood.{}: becomes {}, of the same data", name, own));
    return;
  }
  options["type"] = kCobayaType;
  draft.likelihood[name] = options;
  draft.notes.push_back(fmt::format(
      "likelihood.{}: is not built in{}, so Cobaya evaluates it: run `fit` or `profile` from Python; it has no toys",
      name, options.size() > 1 ? " with these options" : ""));
  for (const std::string& key : null_options) options[key] = YAML::Null;  // null overrides the option's default
}

Draft convert_input(const fs::path& file, const YAML::Node& root) {
  static const std::set<std::string> run_settings = {"sampler", "output",        "debug",         "debug_file",
                                                     "resume",  "force",         "minimize",      "test",
                                                     "timing",  "packages_path", "stop_at_error", "version"};
  Draft draft;
  std::map<std::string, YAML::Node> blocks;
  std::vector<std::string> others;
  for (const auto& [key, value] : cobaya_entries(file, root)) {
    blocks.emplace(key, value);
    if (key == "theory" || key == "likelihood" || key == "params" || key == "prior") continue;
    if (run_settings.contains(key) || value.IsNull()) {
      others.push_back(key);
    } else {
      draft.add_unconverted(key, "is not a sampler setting, and may change the model or the likelihoods");
    }
  }
  if (blocks["likelihood"].size() == 0) {
    throw InputError("{}: has no `likelihood`, so it is not Cobaya's input", file.string());
  }
  for (const auto& [name, block] : cobaya_entries(file, blocks["likelihood"])) {
    const bool is_constant =
        name == "one" && !block.IsScalar() && !(block.IsMap() && (block["external"] || block["params"]));
    if (!is_constant) convert_likelihood(file, name, block, draft);
  }
  convert_model(file, blocks["theory"], blocks["params"], blocks["prior"], draft);
  if (!others.empty()) draft.notes.push_back(fmt::format("{}: left out", fmt::join(others, ", ")));
  return draft;
}

}  // namespace

CobayaEntries cobaya_entries(const fs::path& file, const YAML::Node& block) {
  const auto fail = [&](const YAML::Node& node, const std::string& message) {
    throw InputError("{}:{}: {}", file.string(), node.Mark().line + 1, message);
  };
  CobayaEntries entries;
  if (!block || block.IsNull()) return entries;
  if (!block.IsMap()) fail(block, "expected `key: value` entries here, with a space after each colon");
  std::set<std::string> seen;
  for (const auto& entry : block) {
    const std::string& key = entry.first.Scalar();
    if (key == "<<" || entry.second.Tag() == "!defaults") {
      fail(entry.first, "takes its entries from elsewhere; write them out");
    }
    if (!seen.insert(key).second) fail(entry.first, fmt::format("{:.60} is given twice; keep one", key));
    entries.emplace_back(key, entry.second);
  }
  return entries;
}

Draft draft_from_cobaya(const fs::path& file) {
  try {
    const YAML::Node input = parse_yaml(read_file(file, 1U << 20U), file);
    if (input.IsNull()) throw InputError("{}: must hold one YAML document", file.string());
    return convert_input(file, input);
  } catch (const YAML::Exception& error) {
    throw InputError("{}:{}: is not Cobaya's YAML ({}); check the brackets, and indent with spaces", file.string(),
                     error.mark.line + 1, error.msg);
  }
}

}  // namespace cosmobelt
