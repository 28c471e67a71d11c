"""The Python package against the program, and against algebra."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from gaussian_study import GAUSSIAN

import cosmobelt
from program import LITE, PLANCK_2018, PROGRAM, ROOT, run

AT_THE_EDGE = GAUSSIAN | {"params": {"n_s": {"measured": 0.965, "sigma": 1}}, "interest": {"n_s": None}}


def program(*words):
    return subprocess.run([PROGRAM, *words, "--no-figures"], capture_output=True, text=True)


def test_a_dict_and_a_file_give_the_programs_table(tmp_path):
    (tmp_path / "mine.yaml").write_text(json.dumps(GAUSSIAN))
    printed = program("profile", "mine.yaml").stdout
    assert f"{cosmobelt.profile(tmp_path / 'mine.yaml')}\n" == printed
    assert f"{cosmobelt.profile(GAUSSIAN, output='results/mine')}\n" == printed
    assert f"{cosmobelt.load('results/mine')}\n" == printed


def test_a_profile_comes_as_arrays_and_pieces():
    result = cosmobelt.profile(GAUSSIAN | {"interest": {"n_s": {"values": np.linspace(0.95, 0.98, 7)}}})
    assert result.profile["t"] == pytest.approx(((result.profile["n_s"] - 0.965) / 0.004) ** 2, abs=1e-4)
    assert result.chi2 == pytest.approx(0.25)
    (piece,) = result.interval("graphical", 0.6827)
    assert (piece.lower, piece.upper, piece.upper_kind) == (pytest.approx(0.961), pytest.approx(0.969), "crossing")
    with pytest.raises(KeyError, match="no neyman interval"):
        result.interval("neyman", 0.95)
    assert any(np.array_equal(line.get_xdata(), result.profile["n_s"]) for line in result.plot().axes[0].lines)


def test_dicts_that_differ_get_folders_of_their_own():
    folders = [cosmobelt.profile(GAUSSIAN | change).folder for change in ({}, {}, {"levels": [0.9]}, {"seed": 2})]
    assert folders[0] == folders[1]
    assert len(set(folders)) == 3


@pytest.mark.parametrize(
    ("command", "change", "block"),
    [
        ("fit", {}, "goodness_of_fit"),
        ("diagnose", {"coverage": 0}, "verdict"),
        ("significance", {"null_point": {"mnu": 0.2}}, "significance"),
        ("forecast", {}, "forecast"),
        ("posterior", {"samples": 4000}, "posterior"),
        ("evaluate", {"params": PLANCK_2018, "interest": None}, "chi2"),
    ],
)
def test_each_command_gives_the_programs_summary(command, change, block):
    ours = getattr(cosmobelt, command)(GAUSSIAN | change, seed=3)
    assert ours.summary[block] == run(command, GAUSSIAN | change, ROOT, "--seed", "3").summary[block]


def test_shards_merge_to_the_whole_run():
    whole = cosmobelt.neyman(GAUSSIAN, toys=4e3)
    merged = cosmobelt.merge(*(cosmobelt.neyman(GAUSSIAN, toys=4000, shard=(i, 2)) for i in range(2)), output="all")
    assert merged.interval("neyman", 0.95) == whole.interval("neyman", 0.95)
    assert merged.folder / "figures/belt.pdf" in cosmobelt.plot(merged)


def test_a_result_that_must_not_be_quoted_is_raised_and_marked():
    with pytest.raises(cosmobelt.DoNotQuote, match="emulator's edge") as caught:
        cosmobelt.profile(AT_THE_EDGE)
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert "DO NOT QUOTE" in repr(result)
    assert result.plot().get_suptitle().startswith("Do not quote")
    with pytest.raises(cosmobelt.DoNotQuote):
        cosmobelt.load(result)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"toyz": 1}, {}, "did you mean 'toys'"),
        ({"toys": {1}}, {}, "a study holds numbers"),
        ({"levels": float("nan")}, {}, "not a finite number"),
        ({}, {"toys": 0.5}, "whole number"),
        ({}, {"threads": 0}, "whole number"),
        ({}, {"shard": (2, 2)}, "from 0 to 1"),
        ({}, {"device": "gpu"}, "unknown"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, change, options, message):
    with pytest.raises(cosmobelt.InputError, match=message):
        cosmobelt.neyman(GAUSSIAN | change, **options)
    assert not list(tmp_path.rglob("*.*"))


def test_batched_spectra_are_the_programs():
    masses, hubbles = np.array([[0.03], [0.1]]), np.array([67.0, 67.1, 67.2])
    spectra = cosmobelt.spectra("mnu", mnu=masses, H0=hubbles, r=0.03)
    assert spectra["TT"].shape[:2] == (2, 3)
    point = {name: value for name, value in PLANCK_2018.items() if name != "theta_s_100"}
    study = {"theory": {"emulator": "mnu"}, "params": point | {"mnu": 0.1, "h": 0.672, "r": 0.03}}
    table = run("evaluate", study, ROOT).spectra
    for column, name in enumerate(["TT", "TE", "EE", "BB", "PP"], 1):
        assert spectra[name][1, 2, 2:] == pytest.approx(
            table[:, column], rel=1e-7, abs=1e-7 * table[:, column].min() ** 2
        )


def test_batched_chi2_is_the_programs(released_data):
    model = cosmobelt.Model({"theory": {"emulator": "base"}, "likelihood": LITE}, data=released_data)
    assert model.standard == pytest.approx(PLANCK_2018 | {"A_planck": 1})
    points = model.standard | {"n_s": np.linspace(0.95, 0.98, 300), "A_planck": 1.005}
    terms = model.chi2_terms(**points)
    assert terms["A_planck"] == pytest.approx(np.full(300, 4))
    last = run("evaluate", {"likelihood": LITE, "params": points | {"n_s": 0.98}}, released_data).summary
    assert model.chi2(**points)[-1] == pytest.approx(last["chi2"] + 4, abs=1e-6)
    assert model.params(**points)["sigma8"][-1] == pytest.approx(last["params"]["sigma8"])


def test_a_model_refuses_what_it_cannot_evaluate():
    model = cosmobelt.Model(GAUSSIAN)
    for params, error, message in [
        ({"mnu": 0.1}, cosmobelt.InputError, "n_s is free"),
        ({"mnu": 0.1, "n_s": 1, "ns": 1}, cosmobelt.InputError, "give one of them"),
        ({"mnu": 0.1, "n_z": 1}, cosmobelt.InputError, "did you mean 'n_s'"),
        ({"mnu": np.nan, "n_s": 1}, cosmobelt.InputError, "not finite"),
        ({"mnu": [0.1, -0.1], "n_s": 1}, cosmobelt.OutsideDomain, "mnu = -0.1"),
    ]:
        with pytest.raises(error, match=message):
            model.chi2(**params)
    with pytest.raises(cosmobelt.OutsideDomain, match="theta_s_100 that this H0 needs"):
        cosmobelt.spectra(H0=150)


def test_data_sets_are_listed(released_data, tmp_path):
    assert cosmobelt.data("verify", "plik_lite", data=released_data) == {"plik_lite": "ok"}
    assert set(cosmobelt.data("list", data=tmp_path).values()) == {"absent"}


def test_the_plots_need_no_extension_module():
    code = "import sys, cosmobelt.plots; assert 'cosmobelt._core' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
