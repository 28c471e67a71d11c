"""./run in a scratch checkout, with stand-ins for nvidia-smi, micromamba, cmake and flock."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from program import ROOT

STAND_INS = {
    "nvidia-smi": '[[ -n $GPU ]] && echo "$GPU"',
    # FAIL_SOLVE, FAIL_INSTALL and KILL_INSTALL are patterns of the arguments.
    "micromamba": """
        if [[ $* == *cuda130* && $CONDA_OVERRIDE_CUDA != 13.0 || $* == $FAIL_SOLVE ]]; then exit 1; fi
        [[ $* == *--dry-run* ]] && exit
        prefix=$(sed 's/.*--prefix \\([^ ]*\\).*/\\1/' <<<"$*")
        mkdir -p "$prefix/bin"
        [[ $* == $FAIL_INSTALL ]] && exit 1
        [[ $* == $KILL_INSTALL ]] && kill -KILL $PPID && exit
        echo "${prefix##*/}" >>installs""",
    "cmake": """
        if [[ $1 == --fresh ]]; then
          mkdir -p build/bin
          [[ $* == *COSMOBELT_CUDA=ON* ]] && device=cuda || device=cpu
          echo "echo $device" >build/bin/cosmobelt && chmod +x build/bin/cosmobelt && touch build/build.ninja
        else
          mkdir building || echo overlap >>overlaps
          sleep "${BUILD_SECONDS:-0}"
          rmdir building
        fi""",
    # Like NFS, it refuses a read-only descriptor.
    "flock": f"""
        [[ -n $NO_FLOCK || $(stat -c %A /proc/self/fd/$1) != l?w* ]] && exit 71
        exec {shutil.which("flock")} "$@" """,
}
H100, OLD_DRIVER, OLD_CARD = "580.82.07, 9.0", "535.104.05, 8.0", "580.82.07, 7.0"


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    for name in ("run", "environment.yml"):
        shutil.copy(ROOT / name, name)
    shutil.copytree(ROOT / "cmake", "cmake")
    Path("bin").mkdir()
    for name, script in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/bash\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.delenv("COSMOBELT_DEVICE", raising=False)


def start_script(**variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(["./run", "--version"], env=os.environ | variables, text=True, **pipes)


def run_script(**variables):
    return subprocess.run(
        ["./run", "--version"], env=os.environ | variables, text=True, capture_output=True, timeout=60
    )


def get_built_device(**variables):
    done = run_script(**variables)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def get_installs():
    return Path("installs").read_text().split()


@pytest.mark.parametrize(
    ("gpu", "expected"),
    [("", "cpu"), (H100, "cuda"), (OLD_DRIVER, "cpu"), (OLD_CARD, "cpu"), (f"{OLD_CARD}\n590.48.01, 12.0", "cuda")],
)
def test_the_first_run_builds_for_cuda_only_on_a_supported_gpu(gpu, expected):
    done = run_script(GPU=gpu)
    assert done.stdout == f"{expected}\n", done.stderr
    assert ("needs driver 580" in done.stderr) == (gpu in (OLD_DRIVER, OLD_CARD))


@pytest.mark.parametrize(("first_gpu", "second_gpu"), [("", H100), (H100, "")])
def test_a_login_node_and_a_gpu_node_share_the_environment(first_gpu, second_gpu):
    device = get_built_device(GPU=first_gpu)
    installs = get_installs()
    assert get_built_device(GPU=second_gpu) == device
    assert get_installs() == installs


def test_the_chosen_device_is_remembered_and_the_other_is_kept():
    assert get_built_device(GPU=H100, COSMOBELT_DEVICE="cpu") == "cpu"
    assert get_built_device(GPU=H100) == "cpu"
    Path("build/forks").mkdir()
    Path("build/forks/mine").symlink_to(Path("cmake").resolve())
    assert get_built_device(COSMOBELT_DEVICE="cuda") == "cuda"
    assert get_built_device() == "cuda"
    assert Path("build/forks/mine").is_symlink()
    for device in ("cpu", "cuda", "cpu"):
        assert get_built_device(COSMOBELT_DEVICE=device) == device
    assert get_installs() == [".env", ".env", "cuda"]
    shutil.rmtree(".env")
    assert get_built_device(GPU=H100) == "cpu"


def test_an_unknown_device_is_refused():
    done = run_script(COSMOBELT_DEVICE="gpu")
    assert done.returncode == 2
    assert "give cpu or cuda, not 'gpu'" in done.stderr
    assert not Path(".env").exists()


@pytest.mark.parametrize("fault", ["FAIL_SOLVE", "FAIL_INSTALL"])
@pytest.mark.parametrize("pattern", ["*cuda130*", "*cuda-nvcc*"])
def test_a_failed_switch_keeps_the_previous_device(fault, pattern):
    get_built_device()
    markers = [Path(".env/marker"), Path("build/marker")]
    for marker in markers:
        marker.touch()
    assert run_script(COSMOBELT_DEVICE="cuda", **{fault: pattern}).returncode == 1
    assert all(marker.exists() for marker in markers)
    assert get_built_device() == "cpu"
    assert get_built_device(COSMOBELT_DEVICE="cuda") == "cuda"


@pytest.mark.parametrize("fault", ["FAIL_SOLVE", "FAIL_INSTALL", "KILL_INSTALL"])
def test_a_failed_update_keeps_the_previous_environment(fault):
    get_built_device()
    Path(".env/marker").touch()
    original = Path("environment.yml").read_text()
    Path("environment.yml").write_text(original + "  - added\n")
    assert run_script(**{fault: "*added*"}).returncode != 0
    assert Path(".env-previous/marker" if fault == "KILL_INSTALL" else ".env/marker").exists()
    Path("environment.yml").write_text(original)
    get_built_device()
    assert Path(".env/marker").exists()

    Path("environment.yml").write_text(original + "  - added\n")
    get_built_device()
    assert " added " in Path(".env/.installed").read_text()
    assert {path.name for path in Path().glob(".env*")} == {".env", ".env-state"}


@pytest.mark.parametrize("no_flock", ["", "1"])
def test_concurrent_jobs_build_one_at_a_time(no_flock):
    jobs = [start_script(NO_FLOCK=no_flock, BUILD_SECONDS="0.3") for _ in range(3)]
    outputs = [job.communicate(timeout=60) for job in jobs]
    assert [stdout for stdout, _ in outputs] == ["cpu\n"] * 3, outputs
    assert get_installs() == [".env"]
    assert not Path("overlaps").exists()
    assert [path.name for path in Path(".env-state").iterdir()] == ["lock"]
    assert no_flock or not any("Waiting" in stderr for _, stderr in outputs)


def test_without_flock_the_lock_of_a_killed_build_is_taken_over():
    ended = subprocess.Popen(["true"])
    ended.wait()
    Path(".env-state").mkdir()
    Path(".env-state/lock-holder").symlink_to(f"{socket.gethostname()}:{ended.pid}")
    assert get_built_device(NO_FLOCK="1") == "cpu"
