# LCDM with mnu and N_eff to l = 5000, for forecasts. A run takes about 30 s and 3.4 GB.
neutrinos: {massive: 3, N_ur: 0.00641}
class:
  l_max_scalars: 5000
  accurate_lensing: 1
  # Halofit stops at the redshift where it runs out of wavenumbers. By default that is 3.5, and as it moves from one
  # time step to the next the lensing potential jumps by |d|^2 = 0.03 in CMB-S4.
  nonlinear_min_k_max: 40
  q_logstep_limber: 1.01
domain:
  omega_b: {min: 0.0218, max: 0.0230}
  omega_cdm: {min: 0.113, max: 0.128}
  theta_s_100: {min: 1.0405, max: 1.0431}
  ln_A_s_damped: {min: 2.90, max: 2.97}
  n_s: {min: 0.94, max: 0.99}
  tau_reio: {min: 0.03, max: 0.08}
  N_eff: {min: 2.7, max: 3.4}
  mnu: {min: 0, max: 0.5, power: 0.5, shift: 0.05, sampling: {power: 0.5}}
training_set: ../sets/survey.cbor
runs: 76
held_out: 12
validate:
  CMB-S4 + LiteBIRD:
    survey.cmb_s4:
    survey.litebird:
  Simons Observatory:
    survey.simons_observatory:
  DESI:
    survey.desi:
compare:
  higher precision:
    k_step_sub: 0.025
    k_step_super: 0.001
    q_linstep: 0.25
    l_max_g: 25
    l_max_pol_g: 20
    l_max_ur: 30
    perturbations_sampling_stepsize: 0.03
    delta_l_max: 1200
    radiation_streaming_trigger_tau_over_tau_k: 100
    ur_fluid_trigger_tau_over_tau_k: 60
  HMcode: {non_linear: hmcode}
