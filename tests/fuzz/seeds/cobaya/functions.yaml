theory: {classy: {params: {m_ncdm: '0.02,0.02,0.02'}, extra_args: {N_ncdm: 3, N_eff: 0.00641, recombination: recfast}}}
likelihood: {bao.desi_dr2: }
params:
  x: {prior: {dist: truncnorm, a: -1, b: 2, loc: 2.2, scale: 0.1}, drop: true}
  omega_b: 'lambda x: x / 10**2'
  tau: [0, 1]
prior: {p: 'lambda tau, x: stats.norm.logpdf(tau, loc=0.05, scale=np.sqrt(1e-4)) - 0.5 * ((x - 2) / 3)**2'}
