# What CMB-S4, LiteBIRD and DESI together would say about the neutrino mass and N_eff.
theory: {emulator: survey}
likelihood:
  survey.cmb_s4:
  survey.litebird: {fields: [T, E]}
  survey.desi:
truth: {mnu: 0.06}
interest:
  mnu:
  N_eff:
