"""An installed tree, moved elsewhere, runs the main job as a program, as a library and from Python."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from program import ROOT

TOOLS = Path(sys.base_prefix)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([TOOLS / "bin/cmake", "--install", ROOT / "build", "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved away")


def write_study(prefix, checks):
    text = (prefix / "share/cosmobelt/examples/quickstart.yaml").read_text()
    Path("study.yaml").write_text(text.replace("toys: 50000", f"toys: 2000\naudit: 16\nexact_checks: {checks}"))


def summary_of(*words, output, **environment):
    subprocess.run(words, check=True, env=os.environ | environment)
    return json.loads(Path(output, "summary.json").read_text())


def assert_as_in_the_checkout(summary):
    built = summary_of(
        ROOT / "build/bin/cosmobelt", "neyman", "study.yaml", "--no-figures", "--output", "built", output="built"
    )
    assert "neyman" in {interval["method"] for interval in built["intervals"]}
    assert summary["intervals"] == built["intervals"]


def test_nothing_points_into_the_checkout(prefix):
    assert [path for path in prefix.rglob("*") if path.is_symlink()] == []
    binaries = [prefix / "bin/cosmobelt", prefix / "lib/libcosmobelt_program.so"]
    loaded = subprocess.run(["ldd", *binaries], check=True, capture_output=True, text=True).stdout
    assert f"=> {prefix}" in loaded
    assert str(ROOT / "build") not in loaded
    for card in (prefix / "share/cosmobelt/emulators").rglob("card.json"):
        assert (card.parent / json.loads(card.read_text())["training_set"]).exists()


def test_program_runs_class_and_draws(prefix):
    write_study(prefix, checks=1)
    program = prefix / "bin/cosmobelt"
    summary = summary_of(program, "neyman", "study.yaml", output="results/study", COSMOBELT_CACHE="empty")
    assert summary["exact"]["runs"] == 1
    assert Path("results/study/figures/belt.png").exists()
    assert_as_in_the_checkout(summary)


def test_python_package(prefix):
    write_study(prefix, checks=0)
    script = "import cosmobelt; print(cosmobelt.neyman('study.yaml'))"
    path = str(prefix / "share/cosmobelt/python")
    assert_as_in_the_checkout(summary_of(sys.executable, "-B", "-c", script, output="results/study", PYTHONPATH=path))


def test_find_package(prefix):
    write_study(prefix, checks=0)
    cmake, tools = TOOLS / "bin/cmake", os.environ | {"PATH": f"{TOOLS / 'bin'}:{os.environ['PATH']}"}
    source = prefix / "share/cosmobelt/examples/library"
    options = ["-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix};{TOOLS}", "-DCMAKE_CXX_COMPILER=g++"]
    subprocess.run([cmake, "-S", source, "-B", "own", *options], check=True, env=tools)
    subprocess.run([cmake, "--build", "own"], check=True, env=tools)
    assert_as_in_the_checkout(summary_of("own/limits", "study.yaml", output="results/study"))
