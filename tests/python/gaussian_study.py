"""A quick study of two measurements, which needs no data and no CLASS."""

GAUSSIAN = {
    "theory": {"emulator": "mnu"},
    "params": {"mnu": {"measured": -0.05, "sigma": 0.1}, "n_s": {"measured": 0.965, "sigma": 0.004}},
    "interest": {"mnu": {"points": 5}},
    "toys": 2000,
    "exact_checks": 0,
}
