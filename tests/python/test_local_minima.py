"""Second minima are found, wherever their parameter is listed and however narrow they are."""

import numpy as np
import pytest

import cosmobelt


@pytest.mark.parametrize("bimodal_indices", [(4,), (6,), (0, 3, 5, 6)])
def test_the_best_fit_is_the_global_minimum(bimodal_indices):
    """Each listed nuisance is measured as x^2 = 1.44 and x = -1.2, with a false minimum near x = +1.2."""
    is_bimodal = np.isin(np.arange(7), bimodal_indices)

    def predict(Omega_m, a0, a1, a2, a3, a4, a5, a6):
        a = np.array([a0, a1, a2, a3, a4, a5, a6])
        return np.concatenate([[Omega_m], a, a[is_bimodal] ** 2])

    truth = np.where(is_bimodal, -1.2, 0.5)
    sigmas = np.concatenate([[0.01], np.where(is_bimodal, 0.6, 0.1), np.full(len(bimodal_indices), 0.2)])
    term = cosmobelt.Gaussian(predict, predict(0.3, *truth), np.diag(sigmas**2))
    params = {f"a{i}": {"min": -1.6, "max": 2.4} for i in range(7)}
    study = {"theory": {"emulator": "background"}, "likelihood": {"mine": term}, "params": params}
    result = cosmobelt.profile(study | {"interest": {"Omega_m": {"values": [0.29, 0.31]}}})
    assert result.chi2 == pytest.approx(0, abs=1e-4)
    assert [result.params[name] for name in params] == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize("scan", [None, {"min": -2, "max": 3, "points": 11}])
def test_a_profile_keeps_a_narrow_second_mode(scan):
    term = cosmobelt.Gaussian(
        lambda Omega_m, a: np.array([Omega_m, a * a]), np.array([0.3, 1.7]), np.diag([0.01, 0.01]) ** 2
    )
    study = {"theory": {"emulator": "background"}, "likelihood": {"mine": term}, "levels": [0.95]}
    result = cosmobelt.profile(study | {"params": {"a": {"min": -2, "max": 3}}, "interest": {"a": scan}})
    inner, outer = np.sqrt(1.7 + 0.0196 * np.array([-1, 1]))
    ends = [end for piece in result.interval("graphical", 0.95) for end in (piece.lower, piece.upper)]
    assert ends == pytest.approx([-outer, -inner, inner, outer], abs=1e-4)
