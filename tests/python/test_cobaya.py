"""Cobaya's likelihoods in our studies, and our emulators in Cobaya."""

import json
import subprocess

import numpy as np
import pytest
from cobaya.model import get_model

import cosmobelt
from program import LITE, PLANCK_2018, PROGRAM

PLIK = next(iter(LITE))
BAO = ["bao.sdss_dr12_consensus_bao", "bao.sdss_dr16_qso_bao_dmdh"]
THEORY = "cosmobelt.cobaya.Emulator"
POINT = {"ombh2": 0.0222, "omch2": 0.121, "H0": 66.5, "As": 2.12e-9, "ns": 0.963, "tau": 0.058}


@pytest.mark.parametrize(
    ("names", "changes"),
    [
        ([PLIK], {"interest": {"h": {"min": 0.655, "max": 0.69, "points": 8}}}),
        ([PLIK, *BAO], {"theory": {"emulator": "mnu"}, "interest": {"mnu": {"min": 0, "max": 0.3, "points": 7}}}),
        (
            ["bao.desi_dr2"],
            {"params": {"omega_b": 0.0224, "theta_s_100": 1.0418}, "interest": {"Omega_m": {"points": 7}}},
        ),
    ],
)
def test_cobayas_likelihoods_give_our_own_profile(packages, names, changes):
    study = {"theory": {"emulator": "base"}, "params": {"tau": {"measured": 0.0543, "sigma": 0.007}}, "exact_checks": 0}
    ours, theirs = (
        cosmobelt.profile(study | changes | {"likelihood": dict.fromkeys(names, block)}, data=packages / "data")
        for block in (None, {"type": "cobaya"})
    )
    print("largest difference in t:", abs(theirs.profile["t"] - ours.profile["t"]).max())
    assert theirs.profile["t"] == pytest.approx(ours.profile["t"], abs=0.02)
    assert theirs.chi2 == pytest.approx(ours.chi2, abs=0.02)
    for a, b in zip(theirs.summary["profile"], ours.summary["profile"], strict=True):
        assert a["cuts"] == pytest.approx(b["cuts"], abs=0.02)


def test_class_checks_a_bridged_likelihood_as_it_does_our_own(packages):
    study = {"theory": {"emulator": "base"}, "params": PLANCK_2018 | {"A_planck": 1}}
    ours, theirs = (
        cosmobelt.evaluate(study | {"likelihood": {PLIK: block}}, data=packages / "data").summary["exact"]
        for block in (None, {"type": "cobaya"})
    )
    assert theirs["chi2"] == pytest.approx(ours["chi2"], abs=1e-6)
    assert theirs["d2"] == pytest.approx(ours["d2"], rel=1e-3)


def test_a_study_file_with_a_cobaya_likelihood_runs_from_python_alone(tmp_path):
    block = {"type": "cobaya", "external": "lambda H0, shift: -0.5 * ((H0 + shift - 68.5) / 0.3) ** 2"}
    params = {"omega_b": 0.0224, "omega_cdm": 0.12, "shift": {"measured": 1, "sigma": 0.4}}
    study = {"theory": {"emulator": "base"}, "likelihood": {"ladder": block}, "params": params, "exact_checks": 0}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    fit = cosmobelt.fit("study.yaml").summary["best_fit"]
    assert (fit["params"]["H0"], fit["errors"]["H0"]) == pytest.approx((67.5, 0.5), abs=3e-3)
    done = subprocess.run([PROGRAM, "fit", "study.yaml"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "likelihood.ladder: is evaluated by Python" in done.stderr


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        ({"no_such.likelihood": {"type": "cobaya"}}, "Cobaya cannot set it up"),
        ({"bao.sdss_dr12_consensus_final": {"type": "cobaya"}}, "fsigma8"),
        ({PLIK: {"type": "cobaya"}, "planck_2018_highl_plik.TT_lite_native": None}, "same observations"),
    ],
)
def test_what_the_bridge_cannot_do_is_refused(packages, likelihood, message):
    with pytest.raises(cosmobelt.InputError, match=message):
        cosmobelt.fit({"theory": {"emulator": "base"}, "likelihood": likelihood}, data=packages / "data")


def test_the_emulator_in_cobaya_gives_our_own_chi2(packages):
    names = [PLIK, "planck_2018_lensing.native", *BAO]
    params = POINT | {"mnu": {"prior": {"min": 0, "max": 9}}, "A_planck": 1.001, "sigma8": None, "omegam": None}
    info = {"theory": {THEORY: {"emulator": "mnu"}}, "likelihood": dict.fromkeys(names), "params": params}
    cobaya = get_model(info, packages_path=str(packages))
    likes, derived = cobaya.loglikes({"mnu": 0.15}, as_dict=True)

    point = {name: value for name, value in POINT.items() if name != "As"} | {"logA": np.log(21.2), "mnu": 0.15}
    study = {
        "theory": {"emulator": "mnu"},
        "likelihood": dict.fromkeys(names),
        "params": {"mnu": None, "A_planck": 1.001},
    }
    ours = cosmobelt.Model(study, data=packages / "data")
    assert {name: -2 * value for name, value in likes.items()} == pytest.approx(ours.chi2_terms(**point), abs=1e-4)
    assert derived["omegam"] == pytest.approx(ours.params(**point)["Omega_m"])
    assert cobaya.loglike({"mnu": 8}, return_derived=False) == -np.inf


def test_its_units_are_those_of_cobayas_class():
    """At CLASS's default precision, and without the non-linear lensing that the emulator has."""
    z = [0.0, 0.5, 2.3]
    wanted = {
        "Cl": {"tt": 60, "ee": 60, "pp": 60},
        "Hubble": {"z": z},
        "angular_diameter_distance": {"z": z},
        "rdrag": None,
    }
    point = {"omega_b": 0.0222, "omega_cdm": 0.121, "H0": 66.5, "A_s": 2.12e-9, "n_s": 0.963, "tau_reio": 0.058}
    classy = {"extra_args": {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0328, "non_linear": "none"}, "path": "global"}
    providers = []
    for theory in ({THEORY: None}, {"classy": classy}):
        model = get_model({"theory": theory, "likelihood": {"one": None}, "params": point})
        model.add_requirements(wanted)
        model.logposterior({})
        providers.append(model.provider)
    ours, theirs = providers
    for options in ({}, {"ell_factor": True}, {"units": "1"}, {"units": "K2", "ell_factor": True}):
        for name in wanted["Cl"]:
            assert ours.get_Cl(**options)[name] == pytest.approx(theirs.get_Cl(**options)[name][:61], rel=0.03, abs=0)
    for units in ("km/s/Mpc", "1/Mpc"):
        assert ours.get_Hubble(z, units) == pytest.approx(theirs.get_Hubble(z, units), rel=1e-5)
    assert ours.get_angular_diameter_distance(z) == pytest.approx(theirs.get_angular_diameter_distance(z), rel=1e-5)
    assert ours.get_param("rdrag") == pytest.approx(theirs.get_param("rdrag"), rel=1e-4)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        (POINT | {"omk": 0.01}, "omk: unknown parameter"),
        (POINT | {"mnu": 0.1}, "use the emulator `mnu`"),
        (POINT | {"zrei": None}, "does not derive zrei"),
        ({name: value for name, value in POINT.items() if name != "tau"}, "needs tau_reio"),
    ],
)
def test_the_emulator_refuses_another_model(params, message):
    with pytest.raises(cosmobelt.InputError, match=message):
        get_model({"theory": {THEORY: None}, "likelihood": {"H0.riess2020": None}, "params": params})
