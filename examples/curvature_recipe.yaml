# An emulator for examples/lite_bao_curvature.yaml. Its walk-through is in docs/training.md.
neutrinos: {massive: 1, N_ur: 2.0328}
class: {Omega_k: 0}
domain:
  Omega_k: {min: -0.015, max: 0.015}
study: lite_bao_curvature.yaml
t_error: 0.2  # in closed universes, CLASS's own jitter holds it above 0.1
