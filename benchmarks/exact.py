"""The profile that `verify` corrects to CLASS, against two fitters that use only classy. Up to 200 CLASS runs."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import classy
import cobaya
import numpy as np
from cobaya.likelihoods.base_classes import PlanckPlikLite

import plik_lite
from plik_lite import Array
from program import ROOT, lite, run

VALUES = [0.66, 0.68]
START = {"omega_b": 0.022383, "omega_cdm": 0.12011, "ln_A_s_1e10": 3.0448, "n_s": 0.96605, "h": 0.6732}
WIDTHS = {"omega_b": 0.00015, "omega_cdm": 0.0013, "ln_A_s_1e10": 0.006, "n_s": 0.004, "h": 0.006}
COBAYA_RUNS = 150


def class_settings() -> dict[str, Any]:
    """Those of the emulator `base`, with tau fixed."""
    model = json.loads((ROOT / "emulators/base/card.json").read_text())["class_model"]
    neutrinos = {"N_ncdm": 1, "m_ncdm": 0.06, "T_ncdm": 0.71611, "N_ur": model["N_ur"]}
    dark_energy = {"Omega_Lambda": 0, "w0_fld": -1, "background_evolver": 0, "c_gamma_k_H_square_max": 1e30}
    numbers = {"l_max_scalars": int(model["settings"]["l_max_scalars"]), "P_k_max_1/Mpc": 1, "tau_reio": 0.0543}
    return dict(model["settings"]) | neutrinos | dark_energy | numbers


def gauss_newton_profile(data: Path) -> tuple[list[float], int]:
    """chi2 at the best fit and at each value of h, and the runs spent. Derivatives are central differences."""
    likelihood = plik_lite.load(data)
    runs = 0

    def residuals(x: Array) -> Array:
        nonlocal runs
        runs += 1
        cosmology = classy.Class()
        cosmology.set(class_settings() | dict(zip(START, x, strict=True)))
        cosmology.compute()
        raw = cosmology.lensed_cl(plik_lite.L_MAX)
        unit = (raw["ell"] * (raw["ell"] + 1) / (2 * np.pi) * (1e6 * cosmology.T_cmb()) ** 2)[2:]
        cosmology.struct_cleanup()
        parts = [matrix @ (unit * raw[name.lower()][2:]) for name, matrix in likelihood.projection.items()]
        return np.asarray(sum(parts) - likelihood.observed)

    def step(x: Array, directions: Array) -> tuple[Array, Array]:
        """The new point, and the given directions turned into independent steps of one sigma."""
        jacobian = np.transpose([(residuals(x + d) - residuals(x - d)) / 2 for d in directions])
        move = np.linalg.lstsq(jacobian, -residuals(x), rcond=None)[0]
        return x + move @ directions, np.linalg.inv(np.linalg.cholesky(jacobian.T @ jacobian)) @ directions

    best, directions = step(*step(np.array(list(START.values())), np.diag(list(WIDTHS.values())) / 4))
    valley = directions[-1] / directions[-1, -1]  # the only one of them that moves h
    fits = [best] + [step(best + (value - best[-1]) * valley, directions[:-1])[0] for value in VALUES]
    return [float(np.sum(residuals(x) ** 2)) for x in fits], runs


def cobaya_minimum(data: Path, h: float) -> tuple[float, int]:
    """The lowest chi2 of Cobaya's default minimiser within its budget, and the runs that it made."""
    free = {
        name: {"prior": [START[name] - 20 * width, START[name] + 20 * width], "ref": START[name], "proposal": width}
        for name, width in WIDTHS.items()
    }
    seen: list[float] = []

    class Recorded(PlanckPlikLite):  # type: ignore[misc]
        install_options = None  # the data are given by their path
        dataset_file = str(data / "planck_2018_pliklite_native/plik_lite_v22.dataset")
        params = {"A_planck": 1}

        def logp(self, **values: float) -> float:
            seen.append(-2 * super().logp(**values))
            return -seen[-1] / 2

    info = {
        "theory": {"classy": {"path": "global", "extra_args": class_settings()}},
        "likelihood": {"plik_lite": Recorded},
        "params": free | {"h": h},
        "sampler": {"minimize": {"ignore_prior": True, "best_of": 1, "max_evals": COBAYA_RUNS, "seed": 1}},
    }
    try:
        cobaya.run(info, debug=40)
    except cobaya.LoggedError:
        if len(seen) < COBAYA_RUNS:  # running out of its budget counts as a failure
            raise
    return float(min(seen)), len(seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds plik_lite")
    data = parser.parse_args().data.resolve()
    ours = run("verify", lite() | {"interest": {"h": {"values": VALUES}}, "exact_toys": 0}, data).summary["verify"]
    exact, runs = gauss_newton_profile(data)
    print(f"| Point | Corrected chi2 | Gauss-Newton chi2 ({runs} runs) |\n|---|--:|--:|")
    for row, chi2 in zip([ours["best_fit"], *ours["tests"]], exact, strict=True):
        print(f"| {row.get('at', 'best fit')} | {row['chi2_exact']:.4f} | {chi2:.4f} |")
    start = time.perf_counter()
    chi2, runs = cobaya_minimum(data, VALUES[-1])
    print(f"\nCobaya at h = {VALUES[-1]}: {chi2:.4f} after {runs} runs, in {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    main()
