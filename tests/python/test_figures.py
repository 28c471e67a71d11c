"""Figures and chain files, made through the command line."""

import json
import subprocess

import getdist
import pytest
from gaussian_study import GAUSSIAN

from program import ROOT


def cosmobelt(folder, *words):
    return subprocess.run([ROOT / "build/bin/cosmobelt", *words], cwd=folder, capture_output=True, text=True)


def run_study(folder, command, name, study, *options):
    (folder / "study.yaml").write_text(json.dumps(GAUSSIAN | study))
    done = cosmobelt(folder, command, "study.yaml", "--output", name, *options)
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr.lower()
    return folder / name


@pytest.mark.parametrize(
    ("command", "study", "figures"),
    [
        ("fit", {}, {"goodness_of_fit"}),
        ("neyman", {"methods": ["central", "parabola"]}, {"profile", "belt", "p_values", "estimates"}),
        ("neyman", {"interest": {"mnu": {"points": 15}, "n_s": {"points": 15}}, "nodes": 10}, {"region"}),
        ("diagnose", {"null_point": {"mnu": 0.3}, "coverage": 100}, {"wald", "alternative", "coverage"}),
        ("significance", {"null_point": {"mnu": 0.35}}, {"significance"}),
    ],
)
def test_commands_draw_their_figures(tmp_path, command, study, figures):
    folder = run_study(tmp_path, command, "out", study) / "figures"
    assert {file.name for file in folder.iterdir()} == {f"{name}.{kind}" for name in figures for kind in ("pdf", "png")}
    assert all(file.read_bytes()[:4] in (b"%PDF", b"\x89PNG") for file in folder.iterdir())


def test_plot_compares_folders_whatever_their_names(tmp_path):
    names = ["a $\\frac$ b", "_50% $(x)"]
    for name in names:
        assert not (run_study(tmp_path, "profile", name, {}, "--no-figures") / "figures").exists()
    done = cosmobelt(tmp_path, "plot", *names)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "results/comparison/comparison.pdf").exists()
    assert (tmp_path / names[0] / "figures/profile.png").exists()
    assert cosmobelt(tmp_path, "plot", "nowhere").returncode == 2


def test_a_users_label_stays_text(tmp_path):
    label = "my_$\\frac{$ 5% & <\u0416>"
    (tmp_path / "matplotlibrc").write_text("text.usetex: True")
    (tmp_path / "data.txt").write_text("0 0.97 0.01 n_s")
    study = {"likelihood": {label: {"type": "gaussian_data", "measurements": "data.txt"}}}
    folder = run_study(tmp_path, "fit", "out", study)
    assert (folder / "figures/goodness_of_fit.pdf").exists()
    assert label in json.loads((folder / "summary.json").read_text())["best_fit"]["chi2_terms"]
    again = cosmobelt(tmp_path, "fit", "out/study.yaml", "--output", "again", "--no-figures")
    assert f"  {label} " in again.stdout


def test_getdist_reads_the_chains_and_finds_the_same_limits(tmp_path):
    folder = run_study(tmp_path, "posterior", "out", {})
    ours = json.loads((folder / "summary.json").read_text())["posterior"]["params"]
    stats = getdist.loadMCSamples(str(folder / "chains/chain"), no_cache=True).getMargeStats()
    assert stats.parWithName("n_s").err == pytest.approx(0.004, rel=0.03)
    assert stats.parWithName("n_s").mean == pytest.approx(ours["n_s"]["mean"], rel=1e-6)
    limit = stats.parWithName("mnu").limits[1]
    assert limit.onetail_upper
    assert limit.upper == pytest.approx(ours["mnu"]["intervals"][1]["pieces"][0]["upper"], rel=1e-3)
    assert (folder / "figures/posterior.pdf").exists()
