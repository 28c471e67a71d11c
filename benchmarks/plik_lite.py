"""plik_lite TTTEEE in NumPy, for the baselines."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

BINS = {"TT": 215, "TE": 199, "EE": 199}
L_MAX = 2508


@dataclass
class PlikLite:
    """chi2 = |observed - sum of projection[name] @ D_l[name]|^2, for l = 2..L_MAX."""

    projection: dict[str, Array]
    observed: Array


def load(data: Path) -> PlikLite:
    folder = data / "planck_2018_pliklite_native"
    first, last = (np.loadtxt(folder / name).astype(int) for name in ("blmin.dat", "blmax.dat"))
    weights = np.loadtxt(folder / "bweight.dat")
    binning = np.zeros((BINS["TT"], L_MAX - 1))
    for b in range(BINS["TT"]):
        ell = np.arange(first[b], last[b] + 1) + 30
        binning[b, ell - 2] = weights[ell - 30] * 2 * np.pi / (ell * (ell + 1))
    size = sum(BINS.values())
    lower = np.fromfile(folder / "c_matrix_plik_v22.dat", offset=4, count=size * size).reshape(size, size)
    whitening = np.linalg.inv(np.linalg.cholesky(np.tril(lower) + np.tril(lower, -1).T))
    blocks = np.split(whitening, np.cumsum(list(BINS.values()))[:-1], axis=1)
    return PlikLite(
        {name: block @ binning[:count] for (name, count), block in zip(BINS.items(), blocks, strict=True)},
        whitening @ np.loadtxt(folder / "cl_cmb_plik_v22.dat")[:, 1],
    )
