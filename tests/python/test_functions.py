"""Python functions as likelihoods, against algebra and the built-in likelihoods."""

import json

import numpy as np
import pytest
from scipy.stats import chi2 as chi2_distribution

import cosmobelt
from cosmobelt import Chi2, Gaussian

X = np.linspace(0, 1, 12)
COVARIANCE = 0.04 * 0.5 ** abs(np.subtract.outer(np.arange(12), np.arange(12)))
Y = 1 + 0.1 * X + np.linalg.cholesky(COVARIANCE) @ np.random.default_rng(1).normal(size=12)
DESIGN = np.column_stack([np.ones(12), X])
ERRORS = np.linalg.inv(DESIGN.T @ np.linalg.solve(COVARIANCE, DESIGN))
BEST = ERRORS @ DESIGN.T @ np.linalg.solve(COVARIANCE, Y)


def line(offset, slope):
    return offset + slope * X


def line_chi2(offset, slope):
    residuals = line(offset, slope) - Y
    return residuals @ np.linalg.solve(COVARIANCE, residuals) - 100


def study(likelihood, slope=(-3, 3), **changes):
    return {
        "theory": {"emulator": "background"},
        "likelihood": {"mine": likelihood},
        "params": {"offset": {"min": -5, "max": 5}, "slope": {"min": slope[0], "max": slope[1]}},
        "interest": {"slope": None},
    } | changes


def ends(result, method, level=0.95):
    return [end for piece in result.interval(method, level) for end in (piece.lower, piece.upper)]


@pytest.mark.parametrize("likelihood", [Chi2(line_chi2), Gaussian(line, Y, COVARIANCE)])
def test_a_line_has_the_generalised_least_squares_answer(likelihood):
    fit = cosmobelt.fit(study(likelihood), toys=100).summary["best_fit"]
    assert list(fit["params"].values()) == pytest.approx(BEST, abs=1e-4)
    assert fit["covariance"] == pytest.approx(ERRORS, rel=1e-3)
    half = np.sqrt(chi2_distribution.ppf(0.95, 1) * ERRORS[1, 1])
    assert ends(cosmobelt.profile(study(likelihood)), "graphical") == pytest.approx(BEST[1] + [-half, half], abs=1e-3)


def test_a_gaussian_model_gets_fused_toys_that_give_feldman_and_cousins():
    result = cosmobelt.neyman(study(Gaussian(line, Y, COVARIANCE), (0, 3), toys=200_000))
    assert result.summary["compiled"]["path"] == "fused"
    (toys,) = result.interval("neyman", 0.95)
    formula = ends(cosmobelt.profile(study(Chi2(line_chi2), (0, 3))), "boundary_corrected")
    assert formula == pytest.approx(ends(result, "boundary_corrected"), abs=1e-3)
    assert toys.upper == pytest.approx(formula[1], abs=4 * toys.upper_error)


def test_regions_in_two_parameters():
    both = {"interest": {"offset": {"points": 25}, "slope": {"points": 25}}}
    for row in cosmobelt.profile(study(Chi2(line_chi2), **both)).summary["profile"]:
        assert row["chi2"] == pytest.approx(line_chi2(**row["at"]))


def test_the_deeper_of_two_valleys_is_found():
    def valleys(offset, slope):
        return min((offset - 0.5) ** 2 / 0.25 + 3, (offset + 4) ** 2 / 0.25) + slope**2 / 0.04

    result = cosmobelt.profile(study(Chi2(valleys)))
    assert result.profile["offset"] == pytest.approx(-4, abs=0.01)


def test_spectra_and_distances_reach_a_function_as_the_model_gives_them():
    seen = {}

    def record(EE, PP, H, D_M, rdrag, mnu, scale=2.0, label="kept"):
        seen.update(locals())
        return 7

    model = cosmobelt.Model({"theory": {"emulator": "mnu"}, "params": {"mnu": None}})
    point = model.standard | {"mnu": 0.2}
    likelihood = {"mine": Chi2(record, l_max=40, z=[0.5, 2])}
    assert (
        cosmobelt.evaluate(
            {"theory": {"emulator": "mnu"}, "likelihood": likelihood, "params": point, "exact_checks": 0}
        ).chi2
        == 7
    )
    for name, values in (model.spectra(**point) | model.distances([0.5, 2], **point)).items():
        assert name not in seen or seen[name] == pytest.approx(values[:41], rel=1e-10, abs=0)
    assert (seen["mnu"], seen["scale"], seen["label"]) == (0.2, 2, "kept")
    assert seen["rdrag"] == pytest.approx(model.params(**point)["r_d"])


def test_a_gaussian_model_of_distances_has_the_built_in_belt(tmp_path):
    z, values, sigmas = np.array([0.3, 0.9, 2.3]), np.array([8.3, 21.2, 39.1]), np.array([0.15, 0.2, 0.6])
    (tmp_path / "bao.txt").write_text(
        "".join(f"{a} {b} {c} DM_over_rs\n" for a, b, c in zip(z, values, sigmas, strict=True))
    )
    common = {
        "theory": {"emulator": "base"},
        "params": {"omega_b": 0.0224, "theta_s_100": 1.0418},
        "interest": {"omega_cdm": {"min": 0.114, "max": 0.126, "points": 4}},
        "exact_checks": 0,
    }
    ours = Gaussian(lambda D_M, r_d: D_M / r_d, values, np.diag(sigmas**2), z=z)
    python, built_in = (
        cosmobelt.neyman(common | {"likelihood": {"bao": term}}).summary
        for term in (ours, {"type": "gaussian_data", "measurements": "bao.txt"})
    )
    assert [row["t"] for row in python["profile"]] == pytest.approx([row["t"] for row in built_in["profile"]], abs=1e-6)
    assert [row["p_value"] for row in python["belt"]] == pytest.approx(
        [row["p_value"] for row in built_in["belt"]], abs=1e-3
    )


@pytest.mark.parametrize("command", ["neyman", "diagnose", "significance", "forecast", "posterior", "verify"])
def test_commands_that_need_more_than_chi2_refuse_it_by_name(command):
    with pytest.raises(cosmobelt.InputError, match=r"likelihood\.mine: .*cosmobelt\.Gaussian"):
        getattr(cosmobelt, command)(study(Chi2(line_chi2), null_point={"slope": 0}))


@pytest.mark.parametrize(
    "kind",
    [
        lambda f: Chi2(lambda offset, slope: np.sum((f(offset, slope) - Y) ** 2) / 0.04),
        lambda f: Gaussian(f, Y, COVARIANCE),
    ],
)
def test_a_folder_knows_that_a_function_has_changed_though_its_source_has_not(kind):
    x = X.copy()
    changing = study(kind(lambda offset, slope: offset + slope * x))
    first = cosmobelt.profile(changing)
    assert cosmobelt.profile(changing).folder == first.folder
    x[-1] += 1e-3
    with pytest.raises(cosmobelt.InputError, match="different study"):
        cosmobelt.profile(changing, output=first.folder)
    assert cosmobelt.profile(changing).folder != first.folder


def test_study_files_and_shards_are_given_their_functions(tmp_path):
    (tmp_path / "line.yaml").write_text(json.dumps(study({"type": "python"}, toys=2000)))
    functions = {"mine": Gaussian(line, Y, COVARIANCE)}
    shards = [cosmobelt.neyman("line.yaml", functions=functions, shard=(i, 2), output=f"{i}") for i in range(2)]
    with pytest.raises(cosmobelt.InputError, match="functions="):
        cosmobelt.merge(*shards, output="all")
    merged = cosmobelt.merge(*shards, output="all", functions=functions)
    assert ends(merged, "neyman") == ends(cosmobelt.neyman(study(functions["mine"], toys=2000)), "neyman")


def test_a_functions_exception_reaches_the_caller(tmp_path):
    calls = iter(range(40))

    def failing(offset, slope):
        return line_chi2(offset, slope) + 0 / (39 - next(calls))

    with pytest.raises(ZeroDivisionError):
        cosmobelt.profile(study(Chi2(failing)))
    assert not list(tmp_path.rglob("*.*"))


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        (line_chi2, "wrap it"),
        (Chi2(line), "returned 12 values where 1 are needed"),
        (Chi2(lambda offset, slope: np.nan), "not finite where the fit starts"),
        (Chi2(lambda offset, slope, depth: 0), "takes the parameter depth"),
        (Chi2(lambda slope: 0), "offset: unknown parameter"),
        (Chi2(lambda offset, slope, w0=-1.0: 0), "remove its default"),
        (Chi2(lambda offset, slope, H: 0), "give the redshifts"),
        (Chi2(lambda offset, slope, H: 0, z=[1]), "`background` has only"),
        (Chi2(lambda offset, slope, TT: 0), "l_max"),
        (Chi2(lambda offset, slope: line_chi2(offset, slope) + 0.2 * np.sin(1e7 * offset)), "jitters"),
        (Gaussian(line, Y, -COVARIANCE), "not positive definite"),
        (Gaussian(line, Y[1:], COVARIANCE), "12 x 12, but it has 11 data"),
        (Gaussian(line, Y * np.nan, COVARIANCE), "not finite"),
    ],
)
def test_bad_functions_are_refused(likelihood, message):
    with pytest.raises(cosmobelt.InputError, match=message):
        cosmobelt.profile(study(likelihood))
