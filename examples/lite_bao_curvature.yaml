# Curvature from plik_lite and DESI DR2. No shipped emulator has it: first train examples/curvature_recipe.yaml.
theory: {emulator: ../results/curvature_recipe}
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  bao.desi_dr2:
params:
  tau_reio: {measured: 0.0544, sigma: 0.0073}
interest:
  Omega_k:
