// Maps the inputs of Cobaya's theory to a study's parameters. An unknown name stays under `params`, where only a
// likelihood or a trained emulator accepts it. An input whose meaning would change goes under `unconverted`.
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "convert/cobaya_theory.hpp"
#include "convert/theory_settings.hpp"
#include "io/error.hpp"
#include "io/text.hpp"
#include "model/space.hpp"

namespace cosmobelt {
namespace {

/// Our cosmological names and aliases that CAMB takes as inputs, with Cobaya's renames.
const std::set<std::string> kCambInputs = {"ombh2", "omegabh2", "omch2", "omegach2", "H0", "ns", "tau",
                                           "mnu",   "nnu",      "w",     "wa",       "r",  "nt", "sigma8"};

/// Unlike in a study, letter case is significant: a user's R is not r.
std::optional<Param> find_param_exactly(const std::string& name) {
  const auto param = find_param(name);
  return param && (name_of(*param) == name || std::ranges::contains(info(*param).aliases, name)) ? param : std::nullopt;
}

std::string format_number(double value) { return fmt::format("{:.12g}", value); }

class ModelConverter {
 public:
  ModelConverter(fs::path file, CobayaTheory::Code code, std::vector<CobayaParam> inputs, Draft& draft)
      : file_(std::move(file)), code_(code), inputs_(std::move(inputs)), draft_(draft) {}

  void convert() {
    std::erase_if(inputs_, [&](const CobayaParam& input) { return is_omitted(input); });
    const double massive_count = convert_neutrinos();
    for (CobayaParam& input : inputs_) convert_input(input);
    add_approximation_notes(massive_count);
    note_missing_params();
    if (!draft_.emulator.empty()) return;
    const YAML::Node mass = std::as_const(draft_.params)["mnu"];
    const auto fixed_mass = mass ? parse_number(mass.Scalar()) : info(Param::mnu).standard;
    draft_.emulator = massive_count != 1 || fixed_mass == 0     ? "mnu"
                      : fixed_mass == info(Param::mnu).standard ? "base"
                                                                : "mnu_single";
  }

 private:
  using Code = CobayaTheory::Code;

  [[nodiscard]] bool is_hidden_from_camb(const std::string& name) const {
    const auto param = find_param_exactly(name);
    return code_ == Code::camb && param && info(*param).role != Role::nuisance && !kCambInputs.contains(name);
  }

  /// Inputs at the emulators' constant values, and arguments of functions that CAMB does not receive itself.
  [[nodiscard]] bool is_omitted(const CobayaParam& input) const {
    if (input.prior.fixed && has_emulator_value(input.name, format_number(*input.prior.fixed))) return true;
    return input.is_argument && (is_hidden_from_camb(input.name) || input.name == "theta_MC_100");
  }

  [[nodiscard]] bool has_input(Param param) const {
    return std::ranges::contains(inputs_, std::optional(param),
                                 [](const CobayaParam& input) { return find_param_exactly(input.name); });
  }

  /// Removes a fixed input, and returns its value.
  double extract_fixed(const std::string& name, double fallback) {
    const auto found = std::ranges::find(inputs_, name, &CobayaParam::name);
    if (found == inputs_.end() || !found->prior.fixed) return fallback;
    const double value = *found->prior.fixed;
    inputs_.erase(found);
    return value;
  }

  /// Replaces the code's neutrino inputs by mnu and N_eff. Returns the number of massive species.
  double convert_neutrinos() {
    const bool is_class = code_ == Code::classy;
    const double distinct_count =
        is_class ? extract_fixed("N_ncdm", has_input(Param::mnu) ? 3 : 0) : extract_fixed("num_massive_neutrinos", 1);
    const double massive_count = distinct_count * (is_class ? extract_fixed("deg_ncdm", 1) : 1);
    if (massive_count != 0 && massive_count != 1 && massive_count != 3) {
      draft_.add_unconverted("theory",
                             fmt::format("has {} massive neutrinos; the emulators have one, or three of equal "
                                         "mass, and the study has three",
                                         massive_count));
    }
    const double massive_share = kEffectiveNumberPerMassiveNeutrino * massive_count;
    for (CobayaParam& input : inputs_) {
      const bool is_mass = input.name == "m_ncdm" && input.list_size == distinct_count;
      // Older versions of CLASS take N_eff as another name of N_ur. Its name for the total is Neff.
      const bool is_massless_count = input.name == "N_ur" || (is_class && input.name == "N_eff");
      if (!is_mass && !is_massless_count) continue;
      if (input.name == "N_eff") {
        draft_.add_note("params.N_eff", "is CLASS's former name of N_ur, so the massive neutrinos are added to it");
      }
      remove_logarithm(input);
      input.prior.apply_affine(is_mass ? massive_count : 1, is_mass ? 0 : massive_share);
      input.name = is_mass ? "mnu" : "N_eff";
    }
    if (is_class && massive_count > 0 && !has_input(Param::N_eff)) {
      constexpr double kDefaultMasslessCount = 3.044;
      inputs_.push_back({"N_eff", {.fixed = kDefaultMasslessCount + massive_share}});
      draft_.add_note("N_ur", fmt::format("is not given, so CLASS adds the massive neutrinos to {} massless ones: "
                                          "N_eff is {:.6g}",
                                          kDefaultMasslessCount, kDefaultMasslessCount + massive_share));
    }
    const auto mass = std::ranges::find(inputs_, std::optional(Param::mnu),
                                        [](const CobayaParam& input) { return find_param_exactly(input.name); });
    if (mass == inputs_.end()) {
      if (is_class || massive_count == 0) inputs_.push_back({"mnu", {.fixed = 0}});
    } else if (massive_count == 0 && mass->prior.fixed != 0) {
      draft_.add_unconverted("params." + mass->name, "is not 0, but the theory has no massive neutrinos");
    }
    return massive_count;
  }

  void transform_prior(CobayaParam& input, const std::function<double(double)>& function) {
    if (input.prior.measured) {
      draft_.add_unconverted("params." + input.name,
                             "its prior is Gaussian in another variable than the study's parameter, whose measurement "
                             "is only the linear approximation");
    }
    input.prior.apply_increasing(function);
  }

  void remove_logarithm(CobayaParam& input) {
    if (std::exchange(input.is_logarithm, false)) transform_prior(input, [](double x) { return std::exp(x); });
  }

  /// CAMB's two angles differ from theta_s by about 0.1%. Returns whether theta_s_100 can be free instead.
  bool convert_camb_angle(CobayaParam& input) {
    const std::string location = "params." + input.name;
    const bool is_star = input.name == "thetastar";
    if (input.name != "theta_MC_100") input.prior.apply_affine(100, 0);
    given_params_.insert(Param::theta_s_100);
    // Such bounds lie outside every emulator's domain.
    if (!input.prior.fixed && !input.prior.measured && input.prior.lower <= 1.035 && input.prior.upper >= 1.05) {
      draft_.add_note(location, "CLASS's theta_s_100 is free in its place, without its bounds");
      return true;
    }
    draft_.add_unconverted(location, fmt::format("constrains CAMB's {}, whose definition differs from that of CLASS's "
                                                 "theta_s_100; constrain theta_s_100 or H0 instead",
                                                 is_star ? "theta_star" : "theta_MC"));
    input.name = is_star ? "theta_star_100" : "theta_MC_100";
    return false;
  }

  /// Why the study's parameter of this name is another quantity; empty if it is the same.
  [[nodiscard]] std::string describe_name_conflict(const std::string& name) const {
    const auto param = find_param(name);
    if (!param) return "";
    if (!find_param_exactly(name)) {
      return fmt::format("a study ignores letter case, and would read this parameter as {}; rename it",
                         name_of(*param));
    }
    if ((*param == Param::r_d || *param == Param::h_rd) && code_ != Code::emulator) {
      return "as an input it is a free ruler that replaces the computed sound horizon, whereas a study computes r_d; "
             "for distances alone, use the emulator `background`, whose parameters are Omega_m and h_rd";
    }
    if (is_hidden_from_camb(name)) {
      return fmt::format("CAMB does not take it, but a study would take it as the cosmological {}; rename it",
                         name_of(*param));
    }
    return "";
  }

  void convert_input(CobayaParam& input) {
    if (const std::string conflict = describe_name_conflict(input.name); !conflict.empty()) {
      draft_.add_unconverted("params." + input.name, conflict);
      return;
    }
    if (input.name == "As" || input.name == "A_s") {
      if (!input.is_logarithm) transform_prior(input, [](double x) { return std::log(std::max(x, 0.0)); });
      input.prior.apply_affine(1, -std::log(1e-10));
      input.name = "ln_A_s_1e10";
      input.is_logarithm = false;
    }
    remove_logarithm(input);
    const bool is_angle = input.name == "theta_MC_100" || input.name == "cosmomc_theta" || input.name == "thetastar";
    const bool is_free_angle = is_angle && convert_camb_angle(input);
    const auto param = find_param(input.name);
    const std::string name = param ? name_of(*param) : input.name;
    if (!input.sampled_name.empty()) {
      const std::string& first_name = names_by_sampled_name_.try_emplace(input.sampled_name, name).first->second;
      if (first_name != name) {
        draft_.add_unconverted("params." + input.name,
                               fmt::format("depends on the same sampled parameter as {}, and a study cannot couple two "
                                           "parameters; if {} is only an argument, give it `drop: true`",
                                           first_name, input.sampled_name));
      }
    }
    if (is_free_angle) return;
    Prior& prior = input.prior;
    if (param) given_params_.insert(pivot_for(*param));
    if (param == Param::N_eff && prior.fixed && std::abs(*prior.fixed - info(*param).standard) < 0.005) {
      if (std::abs(*prior.fixed - info(*param).standard) > 1e-4) {
        draft_.add_note("N_eff", fmt::format("{:.6g} becomes the emulators' 3.046", *prior.fixed));
      }
      return;
    }
    // Bounds on the amplitude would use up the one derived parameter that can be limited, and these are never met.
    if (param == Param::ln_A_s_1e10 && prior.lower <= 2.5 && prior.upper >= 3.5) {
      std::tie(prior.lower, prior.upper) = std::pair(-kInfinity, kInfinity);
    }
    if (!param && !is_angle) {
      draft_.add_note(
          "params." + name,
          "is unknown here. It is kept, so the study runs only if a likelihood or a trained emulator takes it");
    }
    write_param(name, prior, !param || info(*param).role == Role::nuisance, input.sampled_name);
  }

  void write_param(const std::string& name, const Prior& prior, bool is_nuisance, const std::string& sampled_name) {
    YAML::Node entry = prior.fixed ? YAML::Node(format_number(*prior.fixed)) : YAML::Node(YAML::NodeType::Map);
    entry.SetStyle(YAML::EmitterStyle::Flow);
    if (std::isfinite(prior.lower)) entry["min"] = format_number(prior.lower);
    if (std::isfinite(prior.upper)) entry["max"] = format_number(prior.upper);
    if (prior.measured) {
      entry["measured"] = format_number(prior.measured->value);
      entry["sigma"] = format_number(prior.measured->sigma);
    } else if (is_nuisance && !prior.fixed) {
      entry["measured"] = "none";  // in Cobaya, this prior replaces the likelihood's
    }
    const auto [earlier, is_new] = sampled_names_by_name_.try_emplace(name, sampled_name);
    if (!is_new && (earlier->second != sampled_name || YAML::Dump(draft_.params[name]) != YAML::Dump(entry))) {
      throw InputError("{}: gives {:.60} twice, perhaps by two names; keep one", file_.string(), name);
    }
    draft_.params[name] = entry;
  }

  void add_approximation_notes(double massive_count) {
    const YAML::Node& params = draft_.params;
    if (code_ == Code::emulator) return;
    if (params["N_eff"] && massive_count > 0) {
      draft_.add_note("N_eff",
                      "the emulators vary it by the temperature of all species, at fixed neutrino density today");
    }
    if (params["r"] && parse_number(params["r"].Scalar()) != 0 && !params["n_t"]) {
      draft_.add_note("n_t", "follows the consistency relation -r/8, without its second-order term");
    }
  }

  /// Cobaya leaves such a parameter at the theory's default.
  void note_missing_params() {
    std::vector<std::string> missing;
    for (const ParamInfo& known : all_params()) {
      if (known.role == Role::lcdm && !given_params_.contains(known.param)) missing.push_back(known.name);
    }
    if (missing.empty()) return;
    draft_.add_note(fmt::format("{}", fmt::join(missing, ", ")), "not given, so free here if the data depend on them");
  }

  fs::path file_;
  Code code_;
  std::vector<CobayaParam> inputs_;
  Draft& draft_;
  std::set<Param> given_params_;  ///< directly, or through a derived parameter that replaces them
  std::map<std::string, std::string> names_by_sampled_name_;
  std::map<std::string, std::string> sampled_names_by_name_;
};

}  // namespace

void convert_model(const fs::path& file, const YAML::Node& theory_block, const YAML::Node& params_block,
                   const YAML::Node& prior_block, Draft& draft) {
  CobayaTheory theory = read_cobaya_theory(file, theory_block, draft);
  theory.params_blocks.push_back(params_block);
  std::vector<CobayaParam> inputs = theory.fixed_inputs;
  for (CobayaParam& input : read_cobaya_params(file, theory.params_blocks, prior_block, draft)) {
    if (theory.renames.contains(input.name)) input.name = theory.renames.at(input.name);
    inputs.push_back(std::move(input));
  }
  ModelConverter(file, theory.code, std::move(inputs), draft).convert();
}

}  // namespace cosmobelt
