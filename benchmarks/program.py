"""Runs the built cosmobelt on a study given as a dictionary."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = ROOT / "build/bin/cosmobelt"
PLANCK_2018 = {
    "omega_b": 0.022383,
    "omega_cdm": 0.12011,
    "theta_s_100": 1.041783,
    "ln_A_s_1e10": 3.0448,
    "n_s": 0.96605,
    "tau_reio": 0.0543,
}
DEFAULTS = {"theory": {"emulator": "base"}, "exact_checks": 0}
LITE = {"planck_2018_highl_plik.TTTEEE_lite_native": None}


def lite(**bounds: dict[str, float]) -> dict[str, Any]:
    """plik_lite with tau and the calibration fixed."""
    return {"likelihood": LITE, "params": {"tau_reio": 0.0543, "A_planck": 1, **bounds}}


@dataclass
class Run:
    summary: dict[str, Any]
    spectra: NDArray[np.float64]
    wall_seconds: float
    peak_mib: float
    disk_mib: float


def run(
    command: str,
    study: dict[str, Any],
    data: Path,
    *options: str,
    isa: str = "",
    ranks: int = 0,
    output: Path | None = None,
) -> Run:
    """One whole process, without CLASS checks. A run that fails its audit or any other check is an error."""
    with tempfile.TemporaryDirectory() as folder:
        file, output, log = Path(folder, "study.yaml"), output or Path(folder, "out"), Path(folder, "log")
        file.write_text(json.dumps(DEFAULTS | study))
        words = [str(PROGRAM), command, str(file), "--output", str(output), "--data", str(data), "--no-figures"]
        if ranks:
            words = [str(ROOT / ".env/bin/mpirun"), "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), *words]
        environment = os.environ | ({"COSMOBELT_ISA": isa} if isa else {})
        start = time.perf_counter()
        with log.open("w") as stream:
            process = subprocess.Popen([*words, *options], stdout=stream, stderr=stream, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if status != 0:
            raise RuntimeError(f"cosmobelt {command} gave status {process.returncode}:\n{log.read_text()}")
        table = output / "spectra.txt"
        spectra = np.loadtxt(table) if table.exists() else np.empty((0, 6))
        size = sum(path.stat().st_size for path in output.rglob("*")) / 2**20
        return Run(json.loads((output / "summary.json").read_text()), spectra, wall, usage.ru_maxrss / 1024, size)


def seconds_of(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([PROGRAM, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def standard_spectra(r: float = 0) -> NDArray[np.float64]:
    """Columns l, TT, TE, EE, BB and PP, from l = 2."""
    return run("evaluate", {"params": PLANCK_2018 | {"r": r}}, ROOT).spectra
