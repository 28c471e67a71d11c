"""A likelihood with 30 nuisances that gives chi2 alone, against SciPy's least squares on its residuals."""

import numpy as np
import pytest
from plik_like import BLOCK, BOUNDED, DATA, MEASURED, WHITENING, PlikLike, bandpowers, sz_pull
from scipy.optimize import brentq, least_squares
from scipy.stats import norm

import cosmobelt

TAU = (0.0543, 0.007)
COSMOLOGY = {  # a start, and a scale
    "omega_b": (0.0224, 2e-4),
    "omega_cdm": (0.12, 2e-3),
    "theta_s_100": (1.0418, 3e-4),
    "ln_A_s_1e10": (3.045, 0.01),
    "n_s": (0.966, 5e-3),
    "tau_reio": TAU,
    "mnu": (0.1, 0.05),
    "H0": (67, 0.5),
}


def study(emulator, interest, **options):
    return {
        "theory": {"emulator": emulator},
        "likelihood": {"plik_like": BLOCK | options},
        "params": {"tau_reio": {"measured": TAU[0], "sigma": TAU[1]}} | ({"mnu": None} if emulator == "mnu" else {}),
        "interest": interest,
        "exact_checks": 0,
    }


class Reference:
    def __init__(self, emulator):
        self.model = cosmobelt.Model(
            {"theory": {"emulator": emulator}, "params": study(emulator, None)["params"] | {"sigma8": None}}
        )

    def whitened(self, p):
        """The prediction of the bandpowers and of every auxiliary measurement, less what was observed."""
        spectra = self.model.spectra(**{name: value for name, value in p.items() if name in COSMOLOGY})
        bands = bandpowers({name.lower(): values for name, values in spectra.items()}, p)
        pulls = [(p[name] - value) / sigma for name, (value, sigma) in (MEASURED | {"tau_reio": TAU}).items()]
        return np.r_[np.einsum("bij,bj->bi", WHITENING, bands - DATA).ravel(), pulls, sz_pull(p["ksz"], p["A_sz"])]

    def fit(self, pinned, data=0):
        """From a start that owes nothing to the fitter under test."""
        left_out = {*pinned, "theta_s_100" if "H0" in pinned else "H0"} | ({"mnu"} - self.model.standard.keys())
        free = {name: (start, (upper - lower) / 20) for name, (_, lower, upper, start) in BOUNDED.items()}
        free = {name: entry for name, entry in (free | MEASURED | COSMOLOGY).items() if name not in left_out}
        free["omega_cdm"] = (0.12 - 0.002 * (pinned.get("H0", 67.3) - 67.3), 2e-3)  # keeps theta_s within the emulator
        start, scale = np.array(list(free.values())).T
        limits = {name: entry[1:3] for name, entry in BOUNDED.items()} | {"mnu": (0, 1)}
        bounds = (np.array([limits.get(name, (-np.inf, np.inf)) for name in free]).T - start) / scale

        def point(x):
            return dict(zip(free, np.clip(start + scale * x, *(start + scale * bounds)), strict=True)) | pinned

        found = least_squares(lambda x: self.whitened(point(x)) - data, 0 * start, bounds=bounds, ftol=1e-9)
        return 2 * found.cost, point(found.x), dict(zip(free, found.jac.T / scale[:, None], strict=True))


def profile(*arguments, **options):
    PlikLike.calls = 0
    result = cosmobelt.profile(study(*arguments, **options))
    print(f"{PlikLike.calls} calls for {len(result.profile['t'])} points")
    assert PlikLike.calls <= 2000 * len(result.profile["t"])
    return result


def test_the_mass_profile_and_its_asimov_cut():
    result = profile("mnu", {"mnu": {"min": 0, "max": 0.5, "points": 11}})
    reference = Reference("mnu")
    assert result.chi2 == pytest.approx(reference.fit({})[0], abs=0.01)
    for row in result.summary["profile"][1::3]:
        chi2, truth, _ = reference.fit(row["at"])
        assert row["chi2"] == pytest.approx(chi2, abs=0.01)
        # Feldman and Cousins's cut for a Gaussian this many sigmas from its bound.
        away = np.sqrt(reference.fit({"mnu": 0}, reference.whitened(truth))[0])
        cut = (
            brentq(lambda s, d=away: norm.sf(s) + norm.sf(s if s < d else (s * s + d * d) / (2 * d)) - 0.05, 0, 5) ** 2
        )
        assert row["cuts"][1] == pytest.approx(cut, abs=0.02)


def test_a_derived_parameter_with_a_chosen_scan():
    result = profile("base", {"H0": None})
    (piece,) = result.interval("graphical", 0.95)
    for end in (piece.lower, piece.upper):
        assert Reference("base").fit({"H0": end})[0] - result.chi2 == pytest.approx(3.841, abs=0.01)


def test_single_precision_is_announced_and_stays_near_the_profile(capfd):
    """The SZ amplitudes make a curved valley, 0.1 deep, along which a step gains less than chi2's rounding."""
    scan = {"mnu": {"min": 0, "max": 0.5, "points": 11}}
    rounded = cosmobelt.profile(study("mnu", scan, precision="float32"))
    assert "warning: chi2 jitters" in capfd.readouterr().err
    assert rounded.profile["chi2"] - 30000 == pytest.approx(profile("mnu", scan).profile["chi2"], abs=0.1)


def test_errors_come_from_the_measured_hessian():
    """It differs from Gauss and Newton's by the residuals' second derivatives."""
    fit = cosmobelt.fit(study("base", None)).summary["best_fit"]
    _, _, columns = Reference("base").fit({})
    free = [name for name in columns if name in fit["errors"]]
    jacobian = np.column_stack([columns[name] for name in free])
    errors = dict(zip(free, np.linalg.norm(np.linalg.pinv(jacobian), axis=1), strict=True))
    for name in ("omega_b", "omega_cdm", "n_s", "tau_reio", "calib_100"):
        assert fit["errors"][name] == pytest.approx(errors[name], rel=0.02)
