"""Regions, posteriors and fit errors that need refinement, or that the data cannot give, against closed forms."""

import numpy as np
import pytest
from matplotlib.path import Path
from scipy.stats import chi2, norm

import cosmobelt
from cosmobelt import Chi2, Gaussian, plots


def make_study(predict, values, sigmas, params, **settings):
    term = Gaussian(predict, np.array(values, dtype=float), np.diag(np.square(sigmas, dtype=float)))
    bounds = {name: {"min": lower, "max": upper} for name, (lower, upper) in params.items()}
    return {"theory": {"emulator": "background"}, "likelihood": {"mine": term}, "params": bounds} | settings


def make_measurements(tmp_path, rows, **settings):
    (tmp_path / "values.txt").write_text("".join(f"0 {value} {sigma} {name}\n" for name, value, sigma in rows))
    likelihood = {"mine": {"type": "gaussian_data", "measurements": str(tmp_path / "values.txt")}}
    return {"theory": {"emulator": "background"}, "likelihood": likelihood, "exact_checks": 0} | settings


def run_with_problems(command, study, **options):
    with pytest.raises(cosmobelt.DoNotQuote) as caught:
        command(study, **options)
    return str(caught.value)


def compute_area(contour):
    x, y = np.array(contour).T
    return (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def get_titles(result):
    figures = plots.draw(result.summary, result.folder).values()
    return " ".join(axes.get_title(side) for figure in figures for axes in figure.axes for side in ("left", "center"))


@pytest.mark.parametrize("scan", [None, {"points": 4}])
def test_a_thin_curved_region_has_its_area(scan):
    # The map (a, b) -> (a, b - sin a) keeps areas.
    params = {"a": (-6, 6), "b": (-4, 4)}
    study = make_study(lambda a, b: np.array([a, b - np.sin(a)]), [0.2, 0], [1, 0.05], params)
    for region in cosmobelt.profile(study | {"interest": {"a": scan, "b": scan}}).summary["regions"]:
        (contour,) = region["contours"]
        radius = np.sqrt(chi2.ppf(region["level"], 2))
        assert compute_area(contour) == pytest.approx(np.pi * radius**2 * 0.05, rel=0.01)
        a, b = np.array(contour).T
        assert abs(np.hypot(a - 0.2, (b - np.sin(a)) / 0.05) - radius).max() < region["error_in_sigma"] < 0.03


def test_a_ring_keeps_its_hole_on_a_coarse_scan():
    scan = {"min": -2, "max": 2.3, "points": 6}
    study = make_study(lambda a, b: np.array([a * a + b * b]), [1], [0.03], {"a": (-3, 3), "b": (-3, 3)})
    (region,) = cosmobelt.profile(study | {"interest": {"a": scan, "b": scan}, "levels": [0.9]}).summary["regions"]
    half_width = 0.03 * np.sqrt(chi2.ppf(0.9, 2))
    areas = sorted(compute_area(contour) / np.pi for contour in region["contours"])
    assert areas == pytest.approx([half_width - 1, half_width + 1], abs=1e-3)


def test_two_islands_between_the_nodes_are_both_found():
    scan = {"min": -2, "max": 2.3, "points": 9}
    study = make_study(lambda a, b: np.array([a * a, b - a]), [1.5, 0], [0.02, 0.02], {"a": (-3, 3), "b": (-3, 3)})
    (region,) = cosmobelt.profile(study | {"interest": {"a": scan, "b": scan}, "levels": [0.9]}).summary["regions"]
    centres = np.sqrt(1.5) * np.array([[1, 1], [-1, -1]])
    assert sorted(Path(contour).contains_points(centres).tolist() for contour in region["contours"]) == [
        [False, True],
        [True, False],
    ]


def test_a_region_names_the_bound_of_a_nuisance_parameter():
    params = {"a": (-9, 9), "b": (-9, 9), "c": (-1, 9)}
    study = make_study(lambda a, b, c: np.array([a, b, c - a]), [0, 0, 0], [1, 1, 0.2], params)
    result = cosmobelt.profile(study | {"interest": {"a": {"points": 9}, "b": {"points": 9}}, "levels": [0.2, 0.9]})
    assert result.summary["best_fit"]["active_bounds"] == []
    assert [region["active_bounds"] for region in result.summary["regions"]] == [[], ["c"]]
    assert str(result).count("(on a bound of c)") == 1
    assert "outline on a bound of c" in get_titles(result)


def test_few_nodes_and_toys_are_added_to(tmp_path):
    rows = [("Omega_m", 0.29, 0.01), ("h_rd", 100, 1)]
    settings = {"params": {"Omega_m": {"min": 0.3}}, "interest": {"Omega_m": None, "h_rd": None}, "levels": [0.99]}
    study = make_measurements(tmp_path, rows, nodes=4, toys=500, **settings)
    summary = cosmobelt.neyman(study, output="out").summary
    assert min(row["toys"] for row in summary["belt"]) >= 8000
    region = summary["regions"][1]
    assert region["active_bounds"] == summary["best_fit"]["active_bounds"] == ["Omega_m"]
    # On the bound, t is half chi2 with one degree of freedom and half with two, which gives 8.273.
    assert max(point[1] for point in region["contours"][0]) - 100 == pytest.approx(
        np.sqrt(8.273), abs=3 * region["error_in_sigma"]
    )
    assert cosmobelt.neyman(study, output="out", threads=1).summary["regions"] == summary["regions"]


def test_an_unresolvable_region_is_a_problem():
    def compute_rough_chi2(a, b):
        return a * a + b * b + 3 * (np.floor(4 * a) % 2)

    params = {"a": {"min": -5, "max": 5}, "b": {"min": -5, "max": 5}}
    scan = {"min": -4, "max": 4, "points": 5}
    study = {"theory": {"emulator": "background"}, "likelihood": {"mine": Chi2(compute_rough_chi2)}, "params": params}
    assert "narrow the scan" in run_with_problems(cosmobelt.profile, study | {"interest": {"a": scan, "b": scan}})


@pytest.mark.parametrize("interest", [{}, {"interest": {"a": None}}])
def test_modes_have_their_weights(interest):
    # The modes at -1 and 2 have the same chi2, and widths of 0.02 and 0.06.
    def predict(a, b):
        return np.array([(a + 1) * (a - 2) * np.exp(-np.log(3) * (a + 1) / 3), b])

    result = cosmobelt.posterior(make_study(predict, [0, 0], [0.06, 1], {"a": (-2, 3), "b": (-9, 9)}) | interest)
    posterior = result.summary["posterior"]
    a = np.linspace(-2, 3, 50001)
    cdf = np.cumsum(np.exp(-((predict(a, 0 * a)[0] / 0.06) ** 2) / 2))
    cdf /= cdf[-1]
    weights = {round(mode["params"]["a"]): mode["weight"] for mode in posterior["modes"]}
    assert weights == pytest.approx({-1: cdf[25000], 2: 1 - cdf[25000]}, abs=0.015)
    (piece,) = posterior["params"]["a"]["intervals"][1]["pieces"]
    for side, probability in (("lower", 0.025), ("upper", 0.975)):
        assert piece[side] == pytest.approx(np.interp(probability, cdf, a), abs=4 * piece[f"{side}_error"])
    assert "2 separate minima" in str(result)


def test_a_far_credible_limit_gets_its_samples_or_is_a_problem(tmp_path):
    study = make_measurements(tmp_path, [("h_rd", 100, 2)], interest={"h_rd": None})
    result = cosmobelt.posterior(study | {"levels": [0.999]})
    assert result.summary["posterior"]["samples"] >= 100_000
    (piece,) = result.interval("credible", 0.999)
    assert piece.upper == pytest.approx(norm.ppf(0.9995, 100, 2), abs=4 * piece.upper_error)
    assert "too few for the credible interval of h_rd" in run_with_problems(
        cosmobelt.posterior, study | {"levels": [0.99999]}
    )


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_flat_posterior_has_no_limit(tmp_path, seed):
    settings = {"params": {"h_rd": {"min": 90, "max": 110}}, "interest": {"h_rd": None}, "levels": [0.3, 0.95]}
    result = cosmobelt.posterior(make_measurements(tmp_path, [("h_rd", 100, 500)], samples=1000, **settings), seed=seed)
    entry = result.summary["posterior"]["params"]["h_rd"]
    assert entry["sigma"] is None
    assert [(row["pieces"][0]["lower"], row["pieces"][0]["upper"]) for row in entry["intervals"]] == [(90, 110)] * 2
    assert "unconstrained" in str(result)
    assert "unconstrained" in get_titles(result)


def test_a_function_of_an_unconstrained_parameter_has_no_limit():
    params = {"ln_A_s_1e10": {"min": 3.0, "max": 3.08, "measured": 3.04, "sigma": 10}}
    params |= {"n_s": {"measured": 0.965, "sigma": 0.001}}
    result = cosmobelt.posterior({"theory": {"emulator": "mnu"}, "params": params, "samples": 4000, "exact_checks": 0})
    marginals = result.summary["posterior"]["params"]
    assert marginals["n_s"]["sigma"] == pytest.approx(0.001, rel=0.05)
    assert marginals["sigma8"]["sigma"] is None
    (piece,) = marginals["sigma8"]["intervals"][1]["pieces"]
    assert piece["lower_kind"] == piece["upper_kind"] == "bound"


def test_a_region_at_the_emulators_edge_is_a_problem():
    def make_dark_energy_study(sigma):
        params = {"w0": {"measured": -0.9, "sigma": 0.1}, "wa": {"measured": 0, "sigma": sigma}}
        return {"theory": {"emulator": "base"}, "params": params, "interest": {"w0": None, "wa": None}}

    # The emulator ends at w0 + wa = 0, which is 2.85 sigma away, and then 2.18.
    assert cosmobelt.profile(make_dark_energy_study(0.3)).summary["regions"][1]["limited_by"] == []
    assert "a region reaches the emulator's edge" in run_with_problems(cosmobelt.profile, make_dark_energy_study(0.4))


@pytest.mark.parametrize("kind", ["residuals", "chi2"])
def test_fit_errors_are_exact_or_null(kind):
    def predict(a, b, c, weak, unused, bounded):
        return np.array([a + b, c + a + b, weak, bounded + 0 * unused])

    values, sigmas = np.array([0.1, 0.2, 0, 2]), np.array([0.03, 0.04, 1.5, 0.5])
    study = make_study(predict, values, sigmas, dict.fromkeys(["a", "b", "c", "weak", "unused", "bounded"], (-1, 1)))
    if kind == "chi2":

        def compute_chi2(a, b, c, weak, unused, bounded):
            return np.sum(((predict(a, b, c, weak, unused, bounded) - values) / sigmas) ** 2)

        study["likelihood"] = {"mine": Chi2(compute_chi2)}
    result = cosmobelt.fit(study, toys=200)
    fit = result.summary["best_fit"]
    errors = {"c": pytest.approx(0.05, rel=5e-3), "weak": pytest.approx(1.5, rel=5e-3)}
    assert fit["errors"] == errors | dict.fromkeys(["a", "b", "unused"])
    assert [row[index] is None for index, row in enumerate(fit["covariance"])] == [
        error is None for error in fit["errors"].values()
    ]
    assert fit["active_bounds"] == ["bounded"]
    assert str(result).count("(unconstrained)") == 3
    assert str(result).count("on its bound") == 1


def test_goodness_of_fit_without_an_exceeding_toy_is_a_bound(tmp_path):
    result = cosmobelt.fit(make_measurements(tmp_path, [("h_rd", 90, 1), ("h_rd", 110, 1)]), toys=999)
    assert result.summary["goodness_of_fit"]["is_upper_bound"]
    assert "p < 0.001 " in str(result)
    assert result.summary["goodness_of_fit"]["failed"] == 0


def test_goodness_of_fit_is_a_problem_if_the_domain_boundary_moves_it(tmp_path):
    # The domain ends at h_rd = 150, which stops a third of the toys and raises their chi2.
    message = run_with_problems(cosmobelt.fit, make_measurements(tmp_path, [("h_rd", 143, 5), ("h_rd", 154, 5)]))
    assert "h_rd = 150, enough to move a p-value" in message
    # One measurement is fitted exactly, so every toy exceeds wherever it stops.
    assert cosmobelt.fit(make_measurements(tmp_path, [("h_rd", 148, 5)])).summary["goodness_of_fit"]["p_value"] == 1
