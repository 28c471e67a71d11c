# The neutrino mass from a SIMULATED Planck-like survey. It needs no data files.
theory: {emulator: mnu}
likelihood:
  simulated_planck:
    type: simulated_bandpowers
    # The 100, 143 and 217 GHz channels of the Planck Blue Book (arXiv:astro-ph/0604069).
    beam_arcmin: [10, 7.1, 5.0]
    noise_T: [68.1, 42.6, 65.4] # uK arcmin
    noise_P: [109.4, 81.3, 133.6]
    f_sky: 0.65
    l_min: 30
    l_max: 2500
    bin_width: 20
    noise_seed: 2 # leave it out for noiseless (Asimov) data
truth: {mnu: 0.06, h: 0.6732} # the rest is the Planck 2018 best fit
params:
  tau_reio: 0.0543
  mnu: {min: 0, max: 2}
interest:
  mnu: # left empty, the scan is chosen to cover the intervals
levels: [0.6827, 0.95]
toys: 50000
