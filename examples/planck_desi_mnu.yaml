# The neutrino mass from Planck and DESI DR2. For the floors that oscillation experiments set,
# raise both minima to 0.059 (normal ordering) or 0.10 (inverted).
theory: {emulator: mnu}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lowl.TT_lognormal: # the released low-l tables cannot make mocks; these bins can
  planck_2018_lowl.EE_lognormal:
  planck_2018_lensing.native:
  bao.desi_dr2:
params:
  mnu: {min: 0, max: 1}
interest:
  mnu: {min: 0, max: 0.2, points: 21}
levels: [0.6827, 0.95]
toys: 100000
