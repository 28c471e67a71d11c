# The Hubble constant from plik_lite in LCDM.
theory: {emulator: base}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
params:
  tau_reio: 0.0543
  A_planck: 1
interest:
  H0: {min: 64.5, max: 70, points: 12}
levels: [0.6827, 0.95]
toys: 100000
