#include "convert/theory_settings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "io/text.hpp"

namespace cosmobelt {
namespace {

using AllowedValues = std::map<std::string, std::vector<std::string>>;

const AllowedValues kConstantInputs = {{"omk", {"0"}},
                                       {"omegak", {"0"}},
                                       {"Omega_k", {"0"}},
                                       {"Alens", {"1"}},
                                       {"A_L", {"1"}},
                                       {"nrun", {"0"}},
                                       {"alpha_s", {"0"}},
                                       {"nrunrun", {"0"}},
                                       {"beta_s", {"0"}},
                                       {"ntrun", {"0"}},
                                       {"alpha_t", {"0", "scc"}},
                                       {"n_t", {"scc"}},
                                       {"k_pivot", {"0.05"}},
                                       {"pivot_scalar", {"0.05"}},
                                       {"pivot_tensor", {"0.05"}},
                                       {"T_cmb", {"2.7255"}},
                                       {"TCMB", {"2.7255"}},
                                       {"T_ncdm", {"0.71611"}},
                                       {"ksi_ncdm", {"0"}},
                                       {"meffsterile", {"0"}},
                                       {"standard_neutrino_neff", {"3.044", "3.046"}},
                                       {"neutrino_hierarchy", {"degenerate"}},
                                       {"Omega_Lambda", {"0"}},
                                       {"Omega_fld", {"0"}},
                                       {"Omega_scf", {"0"}},
                                       {"cs2_fld", {"1"}},
                                       {"cs2", {"1"}},
                                       {"fluid_equation_of_state", {"CLP"}},
                                       {"Gamma_dcdm", {"0"}},
                                       {"omega_ini_dcdm", {"0"}},
                                       {"Omega_ini_dcdm", {"0"}},
                                       {"YHe", {"BBN"}},
                                       {"reio_parametrization", {"reio_camb"}},
                                       {"reionization_width", {"0.5"}},
                                       {"deltazrei", {"0.5"}},
                                       {"lensing", {"yes", "y", "true"}},
                                       {"DoLensing", {"true"}},
                                       {"WantTensors", {"true"}},
                                       {"nonlinear", {"true"}},
                                       {"modes", {"s", "s,t", "s, t", "s t", "st"}},
                                       {"ic", {"ad"}},
                                       {"Pk_ini_type", {"analytic_Pk"}},
                                       {"P_k_ini type", {"analytic_Pk"}}};

const AllowedValues kMethods = {
    {"non_linear", {"halofit", "hmcode", "true"}},
    {"non linear", {"halofit", "hmcode", "true"}},
    {"hmcode_version", {"2016", "2020"}},
    {"halofit_version", {"takahashi", "casarini", "mead", "mead2015", "mead2016", "mead2020"}},
    {"recombination", {"recfast", "hyrec"}},
    {"recombination_model", {"recfast", "hyrec", "cosmorec"}},
    {"dark_energy_model", {"ppf", "fluid", "DarkEnergyPPF", "DarkEnergyFluid"}},
    {"use_ppf", {"yes", "no"}},
    {"gauge", {"synchronous", "newtonian"}}};

bool is_allowed_value(const AllowedValues& table, const std::string& key, const std::string& value) {
  const auto number = parse_number(value);
  return table.contains(key) && std::ranges::any_of(table.at(key), [&](const std::string& allowed) {
           return number ? number == parse_number(allowed) : lower_case(value) == lower_case(allowed);
         });
}

}  // namespace

bool is_precision_setting(const std::string& key) {
  static const std::set<std::string> keys = {
      // CAMB
      "AccuracyBoost", "lAccuracyBoost", "lSampleBoost", "DoLateRadTruncation", "min_l_logl_sampling", "AccurateBB",
      "AccuratePolarization", "AccurateReionization", "lmax", "max_l", "max_l_tensor", "max_eta_k", "max_eta_k_tensor",
      "lens_potential_accuracy", "lens_margin", "lens_output_margin", "k_eta_fac", "lens_k_eta_reference", "kmax",
      "k_per_logint", "redshifts", "accurate_massive_neutrino_transfers", "WantTransfer", "theta_H0_range",
      // CLASS: outputs
      "output", "l_max_scalars", "l_max_tensors", "l_max_lss", "P_k_max_h/Mpc", "P_k_max_1/Mpc", "z_pk", "z_max_pk",
      // CLASS: background and thermodynamics
      "a_ini_over_a_today_default", "background_Nloga", "background_evolver", "background_integration_stepsize",
      "tol_background_integration", "tol_initial_Omega_r", "tol_M_ncdm", "tol_ncdm", "tol_ncdm_bg",
      "tol_ncdm_synchronous", "tol_ncdm_newtonian", "tol_ncdm_initial_w", "tol_tau_eq", "tol_shooting_deltax",
      "tol_shooting_deltaF", "tol_shooting_deltax_rel", "thermo_Nz_lin", "thermo_Nz_log", "recfast_Nz0",
      "thermo_evolver", "tol_thermo_integration", "thermo_integration_stepsize", "thermo_rate_smoothing_radius",
      "reionization_sampling", "reionization_optical_depth_tol", "reionization_z_start_max",
      // CLASS: perturbations
      "evolver", "k_min_tau0", "k_max_tau0_over_l_max", "k_step_sub", "k_step_super", "k_step_transition",
      "k_step_super_reduction", "k_per_decade_for_pk", "k_per_decade_for_bao", "k_per_decade_primordial",
      "start_small_k_at_tau_c_over_tau_h", "start_large_k_at_tau_h_over_tau_k", "start_sources_at_tau_c_over_tau_h",
      "tight_coupling_approximation", "tight_coupling_trigger_tau_c_over_tau_h",
      "tight_coupling_trigger_tau_c_over_tau_k", "l_max_g", "l_max_pol_g", "l_max_ur", "l_max_ncdm", "l_max_dr",
      "l_max_g_ten", "l_max_pol_g_ten", "perturbations_integration_stepsize", "perturbations_sampling_stepsize",
      "perturb_sampling_stepsize", "perturbations_sampling_boost_above_age_fraction", "tol_perturbations_integration",
      "tol_perturb_integration", "tol_tau_approx", "c_gamma_k_H_square_max", "radiation_streaming_approximation",
      "radiation_streaming_trigger_tau_over_tau_k", "radiation_streaming_trigger_tau_c_over_tau",
      "ur_fluid_approximation", "ur_fluid_trigger_tau_over_tau_k", "ncdm_fluid_approximation",
      "ncdm_fluid_trigger_tau_over_tau_k", "neglect_CMB_sources_below_visibility",
      // CLASS: transfer functions, non-linear power and lensing
      "l_linstep", "l_logstep", "l_switch_limber", "q_linstep", "q_logstep_spline", "q_logstep_trapzd",
      "q_logstep_limber", "q_numstep_transition", "k_max_limber_over_l_max_scalars", "want_lcmb_full_limber",
      "hyper_x_min", "hyper_x_tol", "hyper_sampling_flat", "hyper_sampling_curved_low_nu",
      "hyper_sampling_curved_high_nu", "hyper_nu_sampling_step", "hyper_phi_min_abs", "hyper_flat_approximation_nu",
      "nonlinear_min_k_max", "hmcode_min_k_max", "hmcode_max_k_extra", "hmcode_tol_sigma", "halofit_min_k_nonlinear",
      "halofit_k_per_decade", "halofit_sigma_precision", "halofit_tol_sigma", "sigma_k_per_decade", "accurate_lensing",
      "num_mu_minus_lmax", "delta_l_max", "tol_gauss_legendre"};
  return keys.contains(key) || key.starts_with("Accuracy.") || key.starts_with("transfer_neglect_") ||
         key.ends_with("_verbose");
}

bool is_method_setting(const std::string& key, const std::string& value) {
  const bool is_bbn_table = key == "bbn_predictor" || key == "sBBN file" || key == "sBBN_file";
  return is_bbn_table || is_allowed_value(kMethods, key, value);
}

bool is_constant_input(const std::string& key) { return kConstantInputs.contains(key); }

bool has_emulator_value(const std::string& key, const std::string& value) {
  return is_allowed_value(kConstantInputs, key, value);
}

}  // namespace cosmobelt
