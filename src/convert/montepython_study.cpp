// A study from MontePython's .bestfit. The file has no fixed inputs, so the neutrinos are inferred from its derived
// columns. Its columns are the sampled cosmological parameters, the nuisances and the derived ones, in that order.
#include <fmt/ranges.h>

#include <set>

#include "convert/derived_check.hpp"
#include "convert/draft.hpp"
#include "convert/montepython.hpp"
#include "convert/theory_settings.hpp"
#include "likelihood/covariance.hpp"
#include "likelihood/distances/gaussian_data.hpp"
#include "likelihood/user_files.hpp"
#include "model/space.hpp"

namespace cosmobelt {
namespace {

/// A sampled column, as a parameter of the study.
struct InputColumn {
  std::string name;
  Param param;
  double value;
  double derivative = 1;  ///< of `value` by the column's value
};

struct BestFitColumns {
  std::vector<InputColumn> inputs;
  std::map<Param, double> derived;
  std::vector<std::string> unknown_inputs;
  std::vector<std::string> omitted;  ///< nuisances, and derived parameters that a study lacks
};

/// Nuisances of the likelihoods that MontePython ships, and outputs of CLASS that are rarely inputs.
bool is_known_nuisance_or_output(const std::string& name) {
  static const std::set<std::string> names = {"M",      "xi_sz_cib", "ksz_norm",     "A_sz",       "yp",
                                              "yp2",    "z_reio",    "age",          "z_rec",      "rs_rec",
                                              "da_rec", "z_d",       "Omega_Lambda", "Omega0_fld", "100*theta_star"};
  const auto has_prefix = [&](const char* prefix) { return name.starts_with(prefix); };
  return names.contains(name) ||
         std::ranges::any_of(std::array{"A_cib_", "ps_A_", "gal545_", "galf_", "calib_"}, has_prefix);
}

BestFitColumns classify_columns(const fs::path& file, const NamedTable& best) {
  const auto has_column = [&](const char* name) { return std::ranges::contains(best.names, std::string(name)); };
  const bool is_background = has_column("Omega_m") && has_column("h_rd") && !has_column("omega_b") &&
                             !has_column("omega_cdm") && !has_column("H0") && !has_column("h");
  BestFitColumns columns;
  std::set<Param> pivots;
  bool is_past_inputs = false;
  for (Eigen::Index i = 0; i < best.values.size(); ++i) {
    const std::string& name = best.names[i];
    InputColumn input{name, Param::mnu, best.values(i)};
    auto param = find_param_by_label(name);
    if (name == "m_ncdm" && !has_column("mnu")) param = Param::mnu;
    if (name == "N_ur") param = Param::N_eff;
    if (name == "A_s" && !pivots.contains(Param::ln_A_s_1e10)) {
      if (input.value <= 0 || input.value > 1e-7) {
        throw InputError(
            "{}: its A_s = {} is scaled, as in a chain; multiply each value by its scale in the .param file",
            file.string(), input.value);
      }
      param = Param::ln_A_s_1e10;
      input.derivative = 1 / input.value;
      input.value = std::log(1e10 * input.value);
    }
    if (param && info(*param).role != Role::nuisance) {
      input.param = *param;
      if (pivots.insert(is_background ? *param : pivot_for(*param)).second) {
        columns.inputs.push_back(input);
      } else {
        columns.derived[*param] = input.value;
        is_past_inputs = true;
      }
    } else if (name == "A_s" || name == "m_ncdm" || param || is_known_nuisance_or_output(name)) {
      columns.omitted.push_back(name);
      is_past_inputs = is_past_inputs || name != "m_ncdm";
    } else if (!has_emulator_value(name, fmt::format("{}", input.value))) {
      // YHe is an input only if it is sampled; otherwise it follows from BBN, as in the emulators.
      const bool is_input = !is_past_inputs || (is_constant_input(name) && name != "YHe");
      (is_input ? columns.unknown_inputs : columns.omitted).push_back(name);
    }
  }
  return columns;
}

/// One interpretation of the file's neutrinos.
struct NeutrinoModel {
  std::string emulator;
  std::string description;
  std::vector<InputColumn> inputs;
};

/// The most common ones first.
std::vector<NeutrinoModel> list_neutrino_models(const std::vector<InputColumn>& inputs, bool is_mass_varied) {
  const auto mass = std::ranges::find(inputs, Param::mnu, &InputColumn::param);
  std::vector<int> massive_counts = {3, 1};
  if (mass == inputs.end()) {
    massive_counts = {1, 0, 3};
  } else if (mass->value == info(Param::mnu).standard && !is_mass_varied) {
    massive_counts = {1, 3};
  }
  std::vector<NeutrinoModel> models;
  // A column N_eff is the total, or, in older versions of CLASS, another name of N_ur.
  for (const bool is_former_name : {false, true}) {
    if (is_former_name && !std::ranges::contains(inputs, std::string("N_eff"), &InputColumn::name)) break;
    for (const int count : massive_counts) {
      NeutrinoModel model{.inputs = inputs};
      double total_mass = count == 0 ? 0 : info(Param::mnu).standard;
      for (InputColumn& input : model.inputs) {
        if (input.name == "m_ncdm") input.value *= input.derivative = count;
        if (input.name == "N_ur" || (input.name == "N_eff" && is_former_name)) {
          input.value += kEffectiveNumberPerMassiveNeutrino * count;
        }
        if (input.param == Param::mnu) total_mass = input.value;
      }
      if (count == 0) model.inputs.push_back({"", Param::mnu, 0});
      const bool is_standard = total_mass == info(Param::mnu).standard && !is_mass_varied;
      model.emulator = count != 1 ? "mnu" : is_standard ? "base" : "mnu_single";
      model.description = count == 0   ? "massless neutrinos"
                          : count == 1 ? fmt::format("one massive neutrino of {:.6g} eV", total_mass)
                                       : fmt::format("three neutrinos of equal mass, {:.6g} eV in total", total_mass);
      if (is_former_name) model.description += ", and N_eff as the number of massless ones";
      models.push_back(std::move(model));
    }
  }
  return models;
}

NeutrinoModel select_neutrino_model(const BestFitColumns& columns, bool is_mass_varied, Draft& draft) {
  const std::vector<NeutrinoModel> models = list_neutrino_models(columns.inputs, is_mass_varied);
  // The number of species multiplies m_ncdm, so it has to be unambiguous.
  const bool needs_unique_match = std::ranges::contains(columns.inputs, std::string("m_ncdm"), &InputColumn::name);
  std::vector<const NeutrinoModel*> matches;
  std::vector<std::string> failures;
  for (const NeutrinoModel& model : models) {
    std::map<Param, double> inputs;
    for (const InputColumn& input : model.inputs) inputs[input.param] = input.value;
    const auto mismatches = list_derived_mismatches(model.emulator, inputs, columns.derived);
    if (!mismatches) continue;
    if (mismatches->empty()) matches.push_back(&model);
    if (!matches.empty() && !needs_unique_match) break;
    failures.push_back(fmt::format("with {}, {}", model.description, fmt::join(*mismatches, " and ")));
  }
  const NeutrinoModel& selected = matches.empty() ? models.front() : *matches.front();
  if (matches.size() == 1) {
    draft.add_note("neutrinos", fmt::format("the file does not record fixed inputs; the study has {}, which reproduces "
                                            "its derived columns",
                                            selected.description));
  } else if (matches.empty() && !failures.empty()) {
    draft.add_unconverted("neutrinos",
                          fmt::format("the file's derived columns come from another model ({}); the study has {}, so "
                                      "add the fixed inputs of the .param file",
                                      failures.front(), selected.description));
  } else if (needs_unique_match) {
    draft.add_unconverted("m_ncdm", fmt::format("is the mass of one species, and the file does not determine their "
                                                "number; the study has {}, so compare N_ncdm and deg_ncdm in the "
                                                ".param file",
                                                selected.description));
  } else {
    draft.add_note("neutrinos", fmt::format("the file does not record fixed inputs; the study assumes {}, which no "
                                            "derived column confirms, so compare the .param file",
                                            selected.description));
  }
  return selected;
}

}  // namespace

Draft draft_from_montepython(const fs::path& bestfit, const fs::path& covmat, const fs::path& output) {
  const BestFitColumns columns = classify_columns(bestfit, read_bestfit(bestfit));
  const NamedTable spread = covmat.empty() ? NamedTable() : read_covmat(covmat);
  if (columns.inputs.empty()) {
    throw InputError("{}: names no cosmological parameter that cosmobelt has", bestfit.string());
  }
  Draft draft;
  const auto has_input = [&](Param param) { return std::ranges::contains(columns.inputs, param, &InputColumn::param); };
  const bool is_mass_varied = std::ranges::any_of(columns.inputs, [&](const InputColumn& input) {
    return input.param == Param::mnu && std::ranges::contains(spread.names, input.name);
  });
  const NeutrinoModel model = has_input(Param::Omega_m) && has_input(Param::h_rd)
                                  ? NeutrinoModel{.emulator = "background", .inputs = columns.inputs}
                                  : select_neutrino_model(columns, is_mass_varied, draft);
  draft.emulator = model.emulator;
  for (const std::string& name : columns.unknown_inputs) {
    draft.add_unconverted(name,
                          "is unknown, and may be an input of CLASS that the emulators lack; a nuisance or a "
                          "derived parameter can be left out");
  }
  if (!columns.omitted.empty()) {
    draft.add_note(fmt::format("{}", fmt::join(columns.omitted, ", ")), "left out, as nuisances or derived parameters");
  }
  std::vector<Eigen::Index> rows;
  std::vector<double> derivatives;
  std::string measurements = "# z value label\n";
  for (const InputColumn& input : model.inputs) {
    const std::string& name = name_of(input.param);
    if (const auto row = std::ranges::find(spread.names, input.name); row != spread.names.end()) {
      rows.push_back(row - spread.names.begin());
      derivatives.push_back(input.derivative);
      measurements += fmt::format("0 {} {}\n", input.value, name);
      continue;
    }
    draft.params[name] = fmt::format("{}", input.value);
    if (!covmat.empty() && !input.name.empty()) draft.add_note(name, "the covariance lacks it, so it is fixed");
  }
  if (covmat.empty()) return draft;
  if (rows.empty()) throw InputError("{}: has none of the parameters of {}", covmat.string(), bestfit.string());
  const Eigen::Map<const Eigen::VectorXd> jacobian(derivatives.data(), std::ssize(derivatives));
  const Eigen::MatrixXd covariance = jacobian.asDiagonal() * spread.values(rows, rows) * jacobian.asDiagonal();
  covariance_root(covariance, covmat.string());
  YAML::Node term = draft.likelihood["montepython"];
  term["type"] = kUserData;
  const auto add_file = [&](const std::string& key) -> std::string& {
    const std::string name = fmt::format("{}_{}.txt", output.stem().string(), key);
    term[key] = name;
    return draft.files[output.parent_path() / name];
  };
  add_file("measurements") = measurements;
  std::string& matrix = add_file("covariance");
  for (const auto& row : covariance.rowwise()) {
    matrix += fmt::format("{: .12e}\n", fmt::join(std::vector(row.begin(), row.end()), "\t"));
  }
  draft.add_note("the posterior", "it becomes a Gaussian about the best fit, marginalised over what is left out");
  return draft;
}

}  // namespace cosmobelt
