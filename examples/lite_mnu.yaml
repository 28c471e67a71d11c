# The neutrino mass from Planck's plik_lite, as in Herold, Ferreira and Heinrich (arXiv:2408.07700).
theory: {emulator: mnu}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
params:
  tau_reio: 0.0543
  A_planck: 1
  mnu: {min: 0, max: 1.2}
interest:
  mnu: {min: 0, max: 0.3, points: 11}
levels: [0.6827, 0.95, 0.9545]
methods: [parabola]
toys: 100000
