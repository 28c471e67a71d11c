theory:
  camb: {extra_args: {lens_potential_accuracy: 1, num_massive_neutrinos: 1, nnu: 3.044}}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  bao.sdss_dr12_consensus_bao: {speed: 10}
  H0.riess2020:
params:
  logA: {prior: {min: 1.61, max: 3.91}, drop: true}
  As: {value: 'lambda logA: 1e-10*np.exp(logA)'}
  ns: [0.8, 1.2]
  H0: {prior: {dist: uniform, loc: 40, scale: 60}}
  ombh2: {prior: {min: 0.005, max: 0.1}}
  omch2: 0.121
  tau: {prior: {dist: norm, loc: 0.054, scale: 0.007}}
  mnu: {prior: [0, 1]}
  A_planck: {prior: {min: 0.99, max: 1.01}}
  omegam:
  Omega_b:
  omega_b:
sampler: {mcmc: }
