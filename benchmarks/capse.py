"""The Capse networks on plik_lite, with binning and whitening folded into their last layer and reduced by QR."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import plik_lite
from plik_lite import Array

# Capse's inputs: ln(1e10 A_s), n_s, H0, omega_b, omega_cdm, tau.
FIDUCIAL = np.array([3.0448, 0.96605, 67.32, 0.022383, 0.12011, 0.0543])
STEP_UNITS = np.array([0.006, 0.004, 0.6, 0.00015, 0.0014])  # keep float32 well conditioned
FIDUCIAL_CHI2 = 584.64
WIDTHS = (6, 64, 64, 64, 64, 64, 4999)
H0 = 2


@dataclass
class Net:
    """One spectrum's hidden layers, and its last layer, with the bias as its last column."""

    input_range: Array
    layers: list[tuple[Array, Array]]
    folded: Array


def load_net(folder: Path, projection: Array) -> Net:
    flat = np.load(folder / "weights.npy")
    layers = []
    for inputs, outputs in zip(WIDTHS, WIDTHS[1:], strict=False):
        matrix, bias, flat = np.split(flat, [inputs * outputs, (inputs + 1) * outputs])
        layers.append((matrix.reshape(inputs, outputs), bias))
    low, high = np.load(folder / "outMinMax.npy").T
    matrix, bias = layers.pop()
    last = np.vstack([matrix * (high - low), bias * (high - low) + low]).T
    return Net(np.load(folder / "inMinMax.npy"), layers, projection @ last[: projection.shape[1]])


def build_model(capse: Path, data: Path, xp: ModuleType) -> Callable[[Any], Any]:
    """The compressed, whitened prediction as a function of steps from the fiducial point, in NumPy or in JAX."""
    likelihood = plik_lite.load(data)
    nets = [load_net(capse / name, projection) for name, projection in likelihood.projection.items()]
    columns = [*(net.folded[:, :-1] for net in nets), sum(net.folded[:, -1:] for net in nets)]
    basis, reduced = np.linalg.qr(np.hstack(columns))

    def features(steps: Any) -> Any:  # noqa: ANN401
        params = xp.append(steps * STEP_UNITS, 0.0) + FIDUCIAL
        parts = []
        for net in nets:
            x = (params - net.input_range[:, 0]) / (net.input_range[:, 1] - net.input_range[:, 0])
            for matrix, bias in net.layers:
                x = xp.tanh(x @ matrix + bias)
            parts.append(x)
        return xp.exp(params[0] - 3) * xp.concatenate([*parts, xp.ones(1)])

    centre = features(xp.zeros(5))
    chi2 = np.sum((likelihood.observed - basis @ reduced @ np.asarray(centre, dtype=float)) ** 2)
    if abs(chi2 - FIDUCIAL_CHI2) > 0.05:
        raise ValueError(f"the Capse networks give chi2 = {chi2:.2f}, not {FIDUCIAL_CHI2}")
    matrix = xp.asarray(reduced)
    return lambda steps: matrix @ (features(steps) - centre)
