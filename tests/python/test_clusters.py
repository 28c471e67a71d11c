"""File systems with few or no locks, and Slurm's tasks without PMIx, through a shim and environment variables."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from program import PROGRAM, ROOT

STUDY = {
    "theory": {"emulator": "background"},
    "params": {"Omega_m": {"measured": 0.3, "sigma": 0.01}},
    "interest": {"Omega_m": {"min": 0.27, "max": 0.33, "points": 7}},
    "toys": 4000,
    "levels": [0.6827],
}
NEYMAN = [PROGRAM, "neyman", "study.yaml", "--output", "out", "--no-figures", "--device", "cpu"]
SRUN = {"SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"}


@pytest.fixture(autouse=True)
def study_file(in_scratch_folder):
    Path("study.yaml").write_text(json.dumps(STUDY))


@pytest.fixture(scope="module")
def lock_shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "lock_shim.so"
    compiler = Path(sys.base_prefix, "bin/gcc")
    subprocess.run([compiler, "-shared", "-fPIC", ROOT / "tests/python/lock_shim.c", "-o", library], check=True)
    return str(library)


def run_neyman(*options, **variables):
    return subprocess.run([*NEYMAN, *options], env=os.environ | variables, capture_output=True, text=True)


def test_a_file_system_without_locks_gives_a_result_and_a_warning(lock_shim):
    for _ in range(2):
        done = run_neyman(LD_PRELOAD=lock_shim, LOCKS="none")
        assert done.returncode == 0, done.stderr
        assert "warning: out: the file system has no locks" in done.stderr
        assert len(list(Path("out/toys").iterdir())) == 1
        Path("out/toys.cbor").unlink()  # so that the second run reads the table through HDF5


@pytest.mark.parametrize("locks", ["nfs", "flock"])
def test_a_second_run_is_refused_until_the_first_is_killed(lock_shim, locks):
    variables = {"LD_PRELOAD": lock_shim, "LOCKS": locks}
    with subprocess.Popen([*NEYMAN, "--toys", "1e10", "--threads", "1"], env=os.environ | variables) as first:
        try:
            while first.poll() is None and not Path("out/owner.json").exists():
                time.sleep(0.01)
            first.send_signal(signal.SIGSTOP)
            second = run_neyman(**variables)
        finally:
            first.kill()
    assert second.returncode == 2
    assert "another run is writing here" in second.stderr
    assert "holds a `neyman` result made with" in run_neyman(**variables).stderr
    assert not Path("out/.cosmobelt-lock").exists()


@pytest.mark.parametrize("variables", [SRUN, SRUN | {"SLURM_PROCID": "1"}, SRUN | {"PMI_RANK": "0", "PMI_SIZE": "2"}])
def test_tasks_that_mpi_does_not_connect_are_refused(variables):
    done = run_neyman(**variables)
    assert done.returncode == 2, done.stderr
    assert "srun --mpi=pmix" in done.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "variables"),
    [
        ([], {"SLURM_NTASKS": "2", "SLURM_PROCID": "0"}),  # a batch script
        ([], SRUN | {"SLURM_STEP_NUM_TASKS": "1"}),
        ([], SRUN | {"SLURM_PTY_PORT": "40000"}),
        ([], SRUN | {"SLURM_PROCID": "1", "COSMOBELT_INDEPENDENT_TASKS": "1"}),
        (["--shard", "1/2"], SRUN | {"SLURM_PROCID": "1"}),
    ],
)
def test_single_and_independent_tasks_run(options, variables):
    done = run_neyman(*options, **variables)
    assert done.returncode == 0, done.stderr
    assert Path("out/summary.json").exists()
