# The dark energy equation of state from plik_lite. The profile is far from a parabola and the best
# fit lies on a bound, so only toys give its coverage.
theory: {emulator: base}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
params:
  tau_reio: 0.0543
  A_planck: 1
  w0: {min: -2.4, max: -0.4}
interest:
  w0: {min: -2.4, max: -0.4, points: 21}
levels: [0.6827, 0.95]
toys: 100000
