theory:
  classy: {path: global, extra_args: {N_ncdm: 1, deg_ncdm: 3, N_ur: 0.00441, non linear: halofit}}
  cosmobelt.cobaya.Emulator: {emulator: base}
likelihood:
  planck_2018_lowl.EE_clik:
  planck_2018_lensing.native: {dataset_params: {use_max: 5}}
  mine: "lambda x: -x**2"
  other: {path: lib, python_path: ., speed: 3}
params:
  A_s: {prior: {dist: norm, min: 2.0e-9, max: 2.2e-9}}
  m_ncdm: {prior: {min: 0, max: .inf}}
  theta_MC_100: {prior: [0.5, 10]}
  Omega_k: 0
  x: {prior: {dist: beta, a: 1}}
  chi2__CMB: {derived: true}
prior: {ring: "lambda x: 0"}
