"""The manual's examples and the notebook run.

A page's blocks run in order: `sh` and `python` are executed, and a `yaml` that starts with `# NAME.yaml` is saved. The
lines of a `text` block must be among what the `sh` before it printed. Commands that need more than a test has (a GPU, a
scheduler, a long training) are fenced as `shell`.
"""

import json
import re
import shutil
import subprocess
from pathlib import Path

import nbformat
import pytest
from data_mirror import DATA_SETS
from nbclient import NotebookClient

from program import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?")
PAGES = {
    page.name: blocks
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if {"sh", "python"} & dict(blocks := BLOCK.findall(page.read_text(encoding="utf-8"))).keys()
}

# Building and testing are what led here.
RUN = '#!/bin/sh\ncase $1 in build | test) ;; *) exec build/bin/cosmobelt "$@" ;; esac\n'


def agrees(shown, printed):
    """Within what another processor's toys may change. Monte Carlo errors are themselves noisy, and are left out."""
    shown, printed = (re.sub(r" \+- \S+", "", " ".join(line.split())) for line in (shown, printed))
    expected, found = ([float(number) for number in NUMBER.findall(line)] for line in (shown, printed))
    return NUMBER.sub("#", shown) == NUMBER.sub("#", printed) and found == pytest.approx(expected, rel=0.02)


@pytest.fixture
def checkout(packages, data_mirror, monkeypatch):
    """Its data are in place already, so `data fetch` has nothing to download."""
    for name in (".env", "build", "examples"):
        Path(name).symlink_to(ROOT / name)
    Path("run").write_text(RUN)
    Path("run").chmod(0o755)
    monkeypatch.setenv("COSMOBELT_DATA", str(packages / "data"))
    for name in ("ALLOW_RUN_AS_ROOT", "ALLOW_RUN_AS_ROOT_CONFIRM", "MCA_rmaps_base_oversubscribe"):
        monkeypatch.setenv(f"OMPI_{name}", "1")


def run_examples(page):
    names, printed = {}, ""
    for kind, text in PAGES[page]:
        if kind == "python":
            exec(compile(text, page, "exec"), names)
        elif kind == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", text)):
            Path(name[1]).write_text(text)
        elif kind == "sh":
            done = subprocess.run(["bash", "-ec", text], capture_output=True, text=True)
            printed = done.stdout
            assert done.returncode == 0, text + printed + done.stderr
        for shown in text.splitlines() if kind == "text" else []:
            assert any(agrees(shown, line) for line in printed.splitlines()), shown + "\n" + printed


@pytest.mark.parametrize("page", [page for page in PAGES if page != "README.md"])
def test_examples_run_in_order(page, checkout):
    run_examples(page)


def test_the_readme_runs_without_data_in_place(checkout, data_mirror, monkeypatch):
    shutil.rmtree("data")
    monkeypatch.delenv("COSMOBELT_DATA")
    run_examples("README.md")
    assert data_mirror.requested_urls == [DATA_SETS["plik_lite"]["url"]]
    summary = json.loads(Path("results/lite_mnu/summary.json").read_text())
    assert {Path(file).parent for file in summary["provenance"]["data_sha256"]} == {
        Path("data/planck_2018_pliklite_native").resolve()
    }
    assert re.fullmatch(r"cpu \((baseline|avx2|avx512)\)|cuda.*", summary["provenance"]["device"])
    assert Path("results/lite_mnu/compiled.cbor").exists()  # only toys that run in the kernels need it
    assert summary["exact"]["status"] == "checked"


def test_the_notebook_runs_and_is_stored_without_outputs():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, extra_arguments=["--HistoryManager.enabled=False"]).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) == 3
    assert any(re.search(r"neyman +0\.95", data.get("text/plain", "")) for data in shown)
