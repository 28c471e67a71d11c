#include "theory/class_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>

#include "io/error.hpp"
#include "io/memory.hpp"
#include "io/process.hpp"
#include "io/sha256.hpp"
#include "io/text.hpp"
#include "theory/class_outputs.hpp"
#include "theory/neutrino_ordering.hpp"

namespace cosmobelt {
namespace {

/// What ends the names of the worker and of its data folder: nothing for the release, and -NAME for a fork.
std::string fork_suffix(const ClassInput& settings) {
  if (!settings.contains(kForkKey)) return "";
  const std::string& name = settings.at(kForkKey);
  if (name.contains('/') || !fs::exists(install_prefix() / ("bin/cosmobelt-class-" + name))) {
    throw InputError("the CLASS fork '{0}' is not built here; build it with `./run fork {0} FOLDER`", name);
  }
  return "-" + name;
}

ClassResult parse_result(const std::string& text) {
  const auto stored = nlohmann::json::parse(text);
  ClassResult result{stored.at("derived"), stored.at("background"), stored.at("seconds")};
  if (!stored.contains("spectra")) return result;
  result.spectra = Spectra(static_cast<int>(stored["spectra"].at("TT").size()) + 1, 1);
  for (int s = 0; s < kSpectrumCount; ++s) {
    int l = 2;
    for (const double value : stored["spectra"].at(spectrum_names()[s])) {
      result.spectra(static_cast<Spectrum>(s), l++) = value;
    }
  }
  return result;
}

}  // namespace

ClassInput ClassModel::input(const Point& point) const {
  constexpr double kMassless = 1e-6;  // eV; CLASS reads 0 as "not given"
  ClassInput input = settings;
  const auto set = [&](const std::string& key, double value) { input[key] = fmt::format("{:.12g}", value); };
  using enum Param;
  for (const Param p : {omega_b, omega_cdm, std::isnan(point[h]) ? theta_s_100 : h, tau_reio}) {
    set(name_of(p), point[p]);
  }
  for (const Param p : gives_tensors() ? std::vector{n_t} : std::vector{ln_A_s_1e10, n_s}) set(name_of(p), point[p]);
  for (const auto& [param, value] : point.custom()) {
    if (info(param).role == Role::custom) set(name_of(param), value);
  }
  // One species layout at every point, so that nothing jumps at mnu = 0 or w0 = -1.
  set("N_ncdm", 1);
  set("deg_ncdm", neutrinos.massive);
  const Neutrinos::State state = neutrinos.at(point);
  set("m_ncdm", std::max(state.mass, kMassless));
  set("T_ncdm", state.temperature);
  if (const auto ordering = input.extract(kOrderingKey)) {
    if (neutrinos.massive != 3) {
      throw InputError("{} needs 3 massive neutrinos, not {}", kOrderingKey, neutrinos.massive);
    }
    auto masses = compute_neutrino_masses(ordering.mapped(), point[mnu]);
    // N_eff scales each mass as it does the degenerate one.
    for (double& mass : masses) mass = std::max(mass * 3 * state.mass / point[mnu], kMassless);
    set("N_ncdm", 3);
    input["deg_ncdm"] = "1,1,1";
    input["m_ncdm"] = fmt::format("{:.12g},{:.12g},{:.12g}", masses[0], masses[1], masses[2]);
    input["T_ncdm"] = fmt::format("{0:.12g},{0:.12g},{0:.12g}", state.temperature);
  }
  set("N_ur", state.massless);
  set("Omega_Lambda", 0);
  set("w0_fld", point[w0]);
  set("wa_fld", point[wa]);
  input["use_ppf"] = "yes";
  // Without these two, phantom models fail below w0 = -2.4 or silently get a wrong H(z).
  input["background_evolver"] = "0";
  // The settings may replace this one: CLASS 3.4's explicit evolver stalls at 1e30 when w crosses -1.
  input.try_emplace("c_gamma_k_H_square_max", "1e30");
  return input;
}

ClassModel ClassModel::background_only() const {
  ClassModel model = *this;
  for (const char* key : {"output", "lensing", "non_linear", "l_max_scalars", "P_k_max_1/Mpc", kGrowthKey}) {
    model.settings.erase(key);
  }
  return model;
}

ClassModel ClassModel::tensors_only() const {
  ClassModel model = background_only();
  // By default CLASS makes the tilt run, and stops so early that BB is 7% low at l = 400.
  model.settings.insert(
      {{"output", "tCl,pCl"}, {"modes", "t"}, {"r", "1"}, {"alpha_t", "0"}, {"l_max_tensors", "1500"}});
  return model;
}

void ClassResult::derive(Point& point, const Neutrinos& neutrinos) const {
  constexpr double kClassTolerance = 1e-5;
  for (const Param param : {Param::h, Param::Omega_m, Param::r_d, Param::sigma8}) {
    if (derived.contains(name_of(param))) point[param] = derived.at(name_of(param));
  }
  point.complete();
  point.departure.clear();
  auto departure = Background(point, neutrinos).departure_of(background.at("H"), background.at("D_M"));
  if (std::ranges::any_of(departure, [](double logarithm) { return std::abs(logarithm) > kClassTolerance; })) {
    point.departure = std::move(departure);
  }
}

std::string run_class_worker(const ClassInput& input) {
  const std::string suffix = fork_suffix(input);
  std::vector<std::string> arguments = {install_prefix() / ("bin/cosmobelt-class" + suffix),
                                        "base_path=" + (install_prefix() / "share/cosmobelt/class").string() + suffix};
  for (const auto& [key, value] : input) {
    if (key != kForkKey) arguments.push_back(fmt::format("{}={}", key, value));
  }
  const ProcessResult result = run_process(std::move(arguments));
  if (result.succeeded) return result.output;
  const auto cause = result.errors.rfind("=>");  // CLASS gives a chain of calls, with the cause last
  throw ClassError("CLASS failed: " + result.errors.substr(cause == std::string::npos ? 0 : cause + 2));
}

ClassCluster& class_cluster() {
  static ClassCluster cluster;
  return cluster;
}

std::string class_version(const ClassInput& settings) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  const std::string worker = install_prefix() / ("bin/cosmobelt-class" + fork_suffix(settings));
  const std::scoped_lock lock(mutex);
  if (known.contains(worker)) return known[worker];
  const ProcessResult result = run_process({worker});
  if (!result.succeeded) throw ClassError("CLASS failed: " + result.errors);
  return known[worker] = result.output;
}

int class_workers(const ClassInput& settings, int threads) {
  const auto setting = [&](const char* key) {
    return settings.contains(key) ? parse_number(settings.at(key)).value_or(1) : 0;
  };
  // Lensing holds 13 tables of multipoles by angles, and accurate lensing has as many angles as multipoles.
  const double multipoles = setting("l_max_scalars") + setting("delta_l_max");
  const double bytes = 3e8 + 13 * sizeof(double) * multipoles * multipoles / (setting("accurate_lensing") != 0 ? 1 : 8);
  const double fitting = 0.9 * available_memory() / bytes / class_cluster().ranks_here;
  return class_cluster().ranks * std::clamp(static_cast<int>(fitting), 1, threads);
}

fs::path class_cache_folder() {
  if (const char* folder = std::getenv("COSMOBELT_CACHE")) return folder;
  if (const char* folder = std::getenv("XDG_CACHE_HOME")) return fs::path(folder) / "cosmobelt/class";
  const char* home = std::getenv("HOME");
  return fs::path(home != nullptr ? home : ".") / ".cache/cosmobelt/class";
}

ClassResult run_class(const ClassInput& input) {
  std::string content = "format 2\n" + class_version(input);
  for (const auto& [key, value] : input) content += fmt::format("\n{}={}", key, value);
  const fs::path entry = class_cache_folder() / (sha256(content) + ".json");
  try {
    return parse_result(read_file(entry));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): absent or damaged, so computed below
  }
  const std::string text = class_cluster().run(input);
  ClassResult result;
  try {
    result = parse_result(text);
  } catch (const nlohmann::json::exception&) {
    throw ClassError("CLASS returned values that are not finite");
  }
  try {
    fs::create_directories(entry.parent_path());
    write_file(entry, text);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a read-only cache only costs time
  }
  return result;
}

}  // namespace cosmobelt
