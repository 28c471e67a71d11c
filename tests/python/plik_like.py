"""A simulated multi-frequency likelihood in the manner of plik, with 30 nuisances, for Cobaya.

The Sunyaev-Zel'dovich, infrared and point-source amplitudes are nearly degenerate, and several end on a bound. Spectral
indices, calibrations, beams and the SZ-infrared correlation enter non-linearly.
"""

import numpy as np
from cobaya.likelihood import Likelihood

import cosmobelt

L_MAX = 2489
ELL = np.arange(30, L_MAX + 1).reshape(-1, 30).mean(axis=1)
BEAMS = {100: 9.7, 143: 7.3, 217: 5.0}  # arcmin
NOISE = {100: 77, 143: 33, 217: 47}  # uK arcmin
PAIRS = [("tt", 100, 100), ("tt", 143, 143), ("tt", 143, 217), ("tt", 217, 217)]
PAIRS += [(kind, nu, nu) for kind in ("te", "ee") for nu in BEAMS]
SZ = {100: 1.42, 143: 1, 217: 0}
CIB = {100: 0, 143: 0.31, 217: 1}

# name: (truth, min, max, start)
BOUNDED = {
    "ps_100_100": (250, 0, 400, 200),
    "ps_143_143": (47, 0, 400, 80),
    "ps_143_217": (47, 0, 400, 20),
    "ps_217_217": (120, 0, 400, 90),
    "A_cib": (47, 0, 200, 67),
    "cib_index": (0.7, 0, 2, 1),
    "A_sz": (6, 0, 10, 4),
    "ksz": (0.5, 0, 10, 3),
    "xi": (0.4, 0, 1, 0.1),
}
# name: (truth, sigma)
MEASURED = {
    "dust_tt_100_100": (8.6, 2),
    "dust_tt_143_143": (10.6, 2),
    "dust_tt_143_217": (23.5, 8.5),
    "dust_tt_217_217": (91.9, 20),
    "dust_index_t": (-0.6, 0.1),
    "dust_index_p": (-0.4, 0.1),
    **{f"dust_te_{nu}_{nu}": (value, value / 3) for nu, value in zip(BEAMS, (0.13, 0.21, 1.94), strict=True)},
    **{f"dust_ee_{nu}_{nu}": (value, value / 3) for nu, value in zip(BEAMS, (0.06, 0.09, 0.65), strict=True)},
    "calib_100": (1, 0.0007),
    "calib_217": (1, 0.00065),
    **{f"efficiency_{nu}": (1, 0.01) for nu in BEAMS},
    **{f"beam_{nu}": (0, 0.002) for nu in BEAMS},
    "A_planck": (1, 0.0025),
}
TRUTH = {name: entry[0] for name, entry in (BOUNDED | MEASURED).items()}


def bandpowers(spectra, p):
    """One row a bin, and one column a pair of maps."""
    x = ELL / 3000
    binned = {kind: spectra[kind][30 : L_MAX + 1].reshape(-1, 30).mean(axis=1) for kind in ("tt", "te", "ee")}
    columns = []
    for kind, a, b in PAIRS:
        sky = binned[kind] + p[f"dust_{kind}_{a}_{b}"] * (ELL / 200) ** p[f"dust_index_{'t' if kind == 'tt' else 'p'}"]
        if kind == "tt":
            sky += p[f"ps_{a}_{b}"] * x**2 + p["A_cib"] * CIB[a] * CIB[b] * x ** p["cib_index"]
            sky += p["A_sz"] * SZ[a] * SZ[b] * x**0.9 * np.exp(0.6 * (1 - x)) + p["ksz"] * x**0.4
            sky -= p["xi"] * np.sqrt(p["A_sz"] * p["A_cib"]) * (SZ[a] * CIB[b] + SZ[b] * CIB[a]) * x**0.8
        sky *= np.exp((p[f"beam_{a}"] + p[f"beam_{b}"]) * (ELL / 2000) ** 2) * p[f"efficiency_{a}"] ** kind.count("e")
        columns.append(sky / np.sqrt(p.get(f"calib_{a}", 1) * p.get(f"calib_{b}", 1)) / p["A_planck"] ** 2)
    return np.column_stack(columns)


def simulate():
    """The data, and the matrix that whitens each bin. The maps share the sky, so their spectra are correlated."""
    spectra = {name.lower(): values for name, values in cosmobelt.spectra("mnu", mnu=0.1).items()}
    mean = bandpowers(spectra, TRUTH)
    cmb = {kind: spectra[kind][ELL.astype(int)] for kind in ("tt", "te", "ee")}

    def cross(first, second):
        (f, a), (g, _) = first, second
        noise = (np.radians(NOISE[a] / 60) * (1 if f == "t" else 2)) ** 2 * ELL * (ELL + 1) / (2 * np.pi)
        beam = np.exp((ELL * np.radians(BEAMS[a] / 60)) ** 2 / (8 * np.log(2)))
        foreground = 0.003 * cmb["tt"] + 100 * (ELL / 3000) ** 2 if f == "t" else 0.003 * cmb["ee"]
        return cmb[f + g if f >= g else "te"] + (noise * beam + foreground) * (first == second)

    maps = [((kind[0], a), (kind[1], b)) for kind, a, b in PAIRS]
    knox = [[cross(a, c) * cross(b, d) + cross(a, d) * cross(b, c) for c, d in maps] for a, b in maps]
    roots = np.linalg.cholesky((np.array(knox) / ((2 * ELL + 1) * 30 * 0.55)).transpose(2, 0, 1))
    return mean + np.einsum("bij,bj->bi", roots, np.random.default_rng(4).normal(size=mean.shape)), np.linalg.inv(roots)


DATA, WHITENING = simulate()


def sz_pull(ksz, A_sz):
    return (ksz + 1.6 * A_sz - 9.5) / 3


class PlikLike(Likelihood):
    precision = "float64"
    calls = 0
    params = {
        name: {"prior": {"min": lower, "max": upper}, "ref": start}
        for name, (_, lower, upper, start) in BOUNDED.items()
    } | {name: {"prior": {"dist": "norm", "loc": value, "scale": sigma}} for name, (value, sigma) in MEASURED.items()}

    def get_requirements(self):
        return {"Cl": dict.fromkeys(("tt", "te", "ee"), L_MAX)}

    def logp(self, _derived=None, **params):
        PlikLike.calls += 1
        residuals = np.einsum("bij,bj->bi", WHITENING, bandpowers(self.provider.get_Cl(ell_factor=True), params) - DATA)
        if self.precision == "float32":  # and as large a sum as that of an unbinned likelihood
            return -0.5 * float(np.float32(30000 + np.sum(residuals**2)))
        return -0.5 * np.sum(residuals**2)


BLOCK = {"type": "cobaya", "external": PlikLike, "prior": {"SZ": lambda ksz, A_sz: -0.5 * sz_pull(ksz, A_sz) ** 2}}
