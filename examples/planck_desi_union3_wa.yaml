# Evolving dark energy from Planck, DESI DR2 and Union3: an interval for wa, with w0 free.
theory: {emulator: base}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lowl.TT_lognormal: # the released low-l tables cannot make mocks; these bins can
  planck_2018_lowl.EE_lognormal:
  planck_2018_lensing.native:
  bao.desi_dr2:
  sn.union3:
params:
  w0:
interest:
  wa: {min: -2, max: 0, points: 11}
levels: [0.6827, 0.95]
toys: 100000
