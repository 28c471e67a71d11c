# The matter density from DESI DR2 alone. Distances need no emulator.
theory: {emulator: background}
likelihood:
  bao.desi_dr2:
interest:
  Omega_m:
toys: 100000
