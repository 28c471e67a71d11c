# Runs of CLASS 3.4.5 to l = 8600, with growth, for LCDM and its standard extensions. See docs/training.md.
fit: false
nodes: coarse
training_set: ../sets/deep.cbor
neutrinos: {massive: 3, N_ur: 0.00641}
class:
  fork: v3_4_5
  l_max_scalars: 8600
  delta_l_max: 1000
  nonlinear_min_k_max: 25
  c_gamma_k_H_square_max: 1000  # CLASS's default; 1e30 stalls this release when w crosses -1
  fixed_l_grid: "yes"
  output_growth: "yes"
  output_theta_star: "yes"
  Omega_k: 0
  A_L: 1
  alpha_s: 0
# The LCDM ranges are for lensing with BAO, which constrains them least.
domain:
  omega_b: {min: 0.019, max: 0.026}
  omega_cdm: {min: 0.07, max: 0.18}
  theta_s_100: {min: 1.0, max: 1.08}
  ln_A_s_damped: {min: 2.5, max: 3.4}
  n_s: {min: 0.82, max: 1.12}
  tau_reio: {min: 0.01, max: 0.16}
  # The spectra respond quadratically at first and bend by 0.05 eV, so the runs are densest near 0.
  mnu: {min: 0, max: 3, power: 0.5, shift: 0.05, sampling: {power: 0.4}}
  w0: {min: -3, max: 1}
  wa: {min: -5, max: 2}
  N_eff: {min: 1.5, max: 5}
  Omega_k: {min: -0.15, max: 0.05}
  A_L: {min: 0.3, max: 2}
  alpha_s: {min: -0.12, max: 0.12}
  h: {min: 0.4, max: 1.3}
vary: [mnu]
runs: 64
held_out: 8
# A "joint" region covers about 6 sigma of Planck with DESI. A "wide" one covers the toys of Planck, ACT or SPT alone.
regions:
  mnu joint:
    vary: [mnu]
    runs: 96
    held_out: 24
    weight: 2
    ranges:
      omega_b: &omega_b_joint {min: 0.0215, max: 0.0233}
      omega_cdm: &omega_cdm_joint {min: 0.112, max: 0.128}
      theta_s_100: &theta_joint {min: 1.0401, max: 1.0437}
      ln_A_s_damped: &amplitude_joint {min: 2.90, max: 2.975}
      n_s: &n_s_joint {min: 0.939, max: 0.997}
      tau_reio: &tau_joint {min: 0.02, max: 0.1}
      mnu: &mnu_joint {min: 0, max: 0.6}
  mnu wide:
    vary: [mnu]
    runs: 80
    held_out: 12
    ranges:
      omega_b: &omega_b_wide {min: 0.0208, max: 0.024}
      omega_cdm: &omega_cdm_wide {min: 0.102, max: 0.14}
      theta_s_100: &theta_wide {min: 1.0375, max: 1.046}
      ln_A_s_damped: &amplitude_wide {min: 2.84, max: 3.03}
      n_s: &n_s_wide {min: 0.89, max: 1.02}
      tau_reio: &tau_wide {min: 0.01, max: 0.13}
      mnu: &mnu_wide {min: 0, max: 2}
  w0wa joint:
    vary: [mnu, w0, wa]
    runs: 96
    held_out: 16
    weight: 2
    ranges:
      omega_b: *omega_b_joint
      omega_cdm: *omega_cdm_joint
      theta_s_100: *theta_joint
      ln_A_s_damped: *amplitude_joint
      n_s: *n_s_joint
      tau_reio: *tau_joint
      mnu: *mnu_joint
      w0: {min: -1.35, max: -0.65}
      wa: {min: -4, max: 1.2}
    slopes:
      wa: {w0: -0.3}
  w0wa wide:
    vary: [mnu, w0, wa]
    runs: 80
    held_out: 10
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: *n_s_wide
      tau_reio: *tau_wide
      mnu: *mnu_wide
  w0 wide:
    vary: [w0]
    runs: 40
    held_out: 8
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: *n_s_wide
      tau_reio: *tau_wide
      w0: {min: -3, max: -0.3}
  N_eff joint:
    vary: [mnu, N_eff]
    runs: 48
    held_out: 10
    weight: 2
    ranges:
      omega_b: *omega_b_joint
      omega_cdm: *omega_cdm_joint
      theta_s_100: *theta_joint
      ln_A_s_damped: *amplitude_joint
      n_s: *n_s_joint
      tau_reio: *tau_joint
      mnu: *mnu_joint
      N_eff: {min: 2, max: 4}
    slopes:
      N_eff: {omega_b: 0.0009, omega_cdm: 0.0145, theta_s_100: -0.0022, ln_A_s_damped: 0.04, n_s: 0.037}
  N_eff wide:
    vary: [mnu, N_eff]
    runs: 48
    held_out: 8
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: *n_s_wide
      tau_reio: *tau_wide
      mnu: *mnu_wide
    slopes:
      N_eff: {omega_b: 0.0009, omega_cdm: 0.0145, theta_s_100: -0.0022, ln_A_s_damped: 0.04, n_s: 0.037}
  A_L joint:
    vary: [mnu, A_L]
    runs: 32
    held_out: 8
    weight: 2
    ranges:
      omega_b: *omega_b_joint
      omega_cdm: *omega_cdm_joint
      theta_s_100: *theta_joint
      ln_A_s_damped: *amplitude_joint
      n_s: *n_s_joint
      tau_reio: *tau_joint
      mnu: *mnu_joint
      A_L: {min: 0.75, max: 1.5}
  A_L wide:
    vary: [mnu, A_L]
    runs: 32
    held_out: 6
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: *n_s_wide
      tau_reio: *tau_wide
      mnu: *mnu_wide
  alpha_s joint:
    vary: [alpha_s]
    runs: 20
    held_out: 6
    weight: 2
    ranges:
      omega_b: *omega_b_joint
      omega_cdm: *omega_cdm_joint
      theta_s_100: *theta_joint
      ln_A_s_damped: *amplitude_joint
      n_s: *n_s_joint
      tau_reio: *tau_joint
      alpha_s: {min: -0.04, max: 0.04}
  alpha_s wide:
    vary: [alpha_s]
    runs: 28
    held_out: 6
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: {min: 0.82, max: 1.12}
      tau_reio: *tau_wide
  Omega_k joint:
    vary: [Omega_k]
    runs: 28
    held_out: 8
    weight: 2
    ranges:
      omega_b: *omega_b_joint
      omega_cdm: *omega_cdm_joint
      theta_s_100: *theta_joint
      ln_A_s_damped: *amplitude_joint
      n_s: *n_s_joint
      tau_reio: *tau_joint
      Omega_k: {min: -0.015, max: 0.015}
  Omega_k wide:
    vary: [Omega_k]
    runs: 36
    held_out: 6
    ranges:
      omega_b: *omega_b_wide
      omega_cdm: *omega_cdm_wide
      theta_s_100: *theta_wide
      ln_A_s_damped: *amplitude_wide
      n_s: *n_s_wide
      tau_reio: *tau_wide
variants:
  single:
    neutrinos: {massive: 1, N_ur: 2.0328}
    regions: [mnu joint, mnu wide, w0wa joint, w0 wide, N_eff joint]
    runs: 48
  hmcode:
    class: {non_linear: hmcode, hmcode_version: 2020}
    regions: [whole domain, mnu joint, mnu wide, w0wa joint, w0 wide, N_eff joint]
    runs: 48
  normal:
    class: {neutrino_ordering: normal}
    regions: [mnu joint]
    runs: 16
  inverted:
    class: {neutrino_ordering: inverted}
    regions: [mnu joint]
    runs: 16
  # The precision settings that ACT's analyses use. A run needs about 12 GiB.
  act_precision:
    regions: [mnu joint, mnu wide, w0wa joint, N_eff joint, A_L joint]
    runs: 12
    class:
      l_max_scalars: 9500
      accurate_lensing: 1
      delta_l_max: 1800
      P_k_max_1/Mpc: 67
      l_logstep: 1.025
      l_switch_limber: 30
      hyper_flat_approximation_nu: 7000
      hyper_sampling_flat: 32
      l_max_g: 40
      l_max_pol_g: 60
      l_max_ur: 35
      l_max_ncdm: 30
      tol_ncdm_synchronous: 1e-6
      radiation_streaming_approximation: 2
      radiation_streaming_trigger_tau_over_tau_k: 240
      ur_fluid_approximation: 2
      ur_fluid_trigger_tau_over_tau_k: 130
      start_small_k_at_tau_c_over_tau_h: 0.0004
      start_large_k_at_tau_h_over_tau_k: 0.05
      start_sources_at_tau_c_over_tau_h: 0.006
      tight_coupling_trigger_tau_c_over_tau_h: 0.005
      tight_coupling_trigger_tau_c_over_tau_k: 0.008
      transfer_neglect_delta_k_S_t0: 0.17
      transfer_neglect_delta_k_S_t1: 0.05
      transfer_neglect_delta_k_S_t2: 0.17
      transfer_neglect_delta_k_S_e: 0.17
