#include "theory/parameters.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <mutex>

#include "io/text.hpp"

namespace cosmobelt {
namespace {

std::mutex custom_mutex;
std::deque<ParamInfo> custom_params;  // it only grows, so references stay valid

Param symbol(const std::string& name, Role role) {
  const std::scoped_lock lock(custom_mutex);
  const auto found = std::ranges::find_if(
      custom_params, [&](const ParamInfo& known) { return known.name == name && known.role == role; });
  if (found != custom_params.end()) return found->param;
  const auto param = static_cast<Param>(kParamCount + custom_params.size());
  custom_params.push_back({param, name, role, std::numeric_limits<double>::quiet_NaN(), -kInfinity, {}});
  return param;
}

}  // namespace

const std::vector<ParamInfo>& all_params() {
  constexpr double kNone = -kInfinity;
  constexpr double kDerived = std::numeric_limits<double>::quiet_NaN();
  using enum Param;
  static const std::vector<ParamInfo> table = {
      {omega_b, "omega_b", Role::lcdm, 0.022383, kNone, {"ombh2", "omegabh2"}},
      {omega_cdm, "omega_cdm", Role::lcdm, 0.12011, kNone, {"omch2", "omegach2", "omega_c"}},
      {theta_s_100, "theta_s_100", Role::lcdm, 1.041783, kNone, {"100*theta_s", "theta_s_1e2", "100theta_s"}},
      {ln_A_s_1e10, "ln_A_s_1e10", Role::lcdm, 3.0448, kNone, {"logA", "ln10^{10}A_s", "ln10As"}},
      {n_s, "n_s", Role::lcdm, 0.96605, kNone, {"ns"}},
      {tau_reio, "tau_reio", Role::lcdm, 0.0543, kNone, {"tau"}},
      {mnu, "mnu", Role::extension, 0.06, 0, {"m_nu", "M_tot", "sum_mnu"}},
      {w0, "w0", Role::extension, -1, kNone, {"w", "w0_fld", "w_0"}},
      {wa, "wa", Role::extension, 0, kNone, {"wa_fld", "w_a"}},
      {N_eff, "N_eff", Role::extension, 3.046, kNone, {"nnu", "Neff"}},
      {r, "r", Role::tensor, 0, 0, {}},
      {n_t, "n_t", Role::tensor, 0, kNone, {"nt"}},
      {A_planck, "A_planck", Role::nuisance, 1, kNone, {"calPlanck"}},
      {T_cal, "T_cal", Role::nuisance, 1, kNone, {"Tcal"}},
      {E_cal, "E_cal", Role::nuisance, 1, kNone, {"Ecal"}},
      {BBdust, "BBdust", Role::nuisance, 4, kNone, {}},
      {BBsync, "BBsync", Role::nuisance, 1, kNone, {}},
      {BBalphadust, "BBalphadust", Role::nuisance, -0.42, kNone, {}},
      {BBalphasync, "BBalphasync", Role::nuisance, -0.6, kNone, {}},
      {BBbetadust, "BBbetadust", Role::nuisance, 1.59, kNone, {}},
      {BBbetasync, "BBbetasync", Role::nuisance, -3.1, kNone, {}},
      {BBdustsynccorr, "BBdustsynccorr", Role::nuisance, 0, kNone, {}},
      {BBTdust, "BBTdust", Role::nuisance, 19.6, kNone, {}},
      {EEtoBB_dust, "EEtoBB_dust", Role::nuisance, 2, kNone, {}},
      {EEtoBB_sync, "EEtoBB_sync", Role::nuisance, 2, kNone, {}},
      {delta_dust, "delta_dust", Role::nuisance, 1, kNone, {}},
      {delta_sync, "delta_sync", Role::nuisance, 1, kNone, {}},
      {gamma_corr, "gamma_corr", Role::nuisance, 0, kNone, {}},
      {gamma_95, "gamma_95", Role::nuisance, 0, kNone, {}},
      {gamma_150, "gamma_150", Role::nuisance, 0, kNone, {}},
      {gamma_220, "gamma_220", Role::nuisance, 0, kNone, {}},
      {ln_A_s_damped, "ln_A_s_damped", Role::derived, kDerived, kNone, {}},
      {h, "h", Role::derived, kDerived, kNone, {}},
      {H0, "H0", Role::derived, kDerived, kNone, {"H_0"}},
      {Omega_m, "Omega_m", Role::derived, kDerived, kNone, {"omegam"}},
      {sigma8, "sigma8", Role::derived, kDerived, kNone, {"sigma_8"}},
      {S8, "S8", Role::derived, kDerived, kNone, {"S_8"}},
      {r_d, "r_d", Role::derived, kDerived, kNone, {"rdrag", "rs_drag", "rs_d"}},
      {h_rd, "h_rd", Role::derived, kDerived, kNone, {"hrd", "hrdrag"}},
  };
  return table;
}

Param custom_param(const std::string& name) { return symbol(name, Role::custom); }
Param nuisance_param(const std::string& name) { return symbol(name, Role::nuisance); }

const ParamInfo& info(Param param) {
  if (!is_custom(param)) return all_params()[static_cast<int>(param)];
  const std::scoped_lock lock(custom_mutex);
  return custom_params[static_cast<int>(param) - kParamCount];
}

std::optional<Param> find_param(std::string_view name) {
  const auto same = [&](const std::string& known) {
    const bool case_matters = lower_case(known).starts_with("omega_");  // omega = Omega h^2
    return lower_case(known) == lower_case(name) && (!case_matters || known.front() == name.front());
  };
  for (const ParamInfo& entry : all_params()) {
    if (same(entry.name) || std::ranges::any_of(entry.aliases, same)) return entry.param;
  }
  return std::nullopt;
}

Point::Point() {
  for (const ParamInfo& entry : all_params()) (*this)[entry.param] = entry.standard;
  complete();
}

void Point::complete() {
  using enum Param;
  Point& p = *this;
  p[ln_A_s_damped] = p[ln_A_s_1e10] - 2 * p[tau_reio];
  if (std::isnan(p[h])) return;
  p[h_rd] = p[h] * p[r_d];
  p[H0] = 100 * p[h];
  p[S8] = p[sigma8] * std::sqrt(p[Omega_m] / 0.3);
}

}  // namespace cosmobelt
