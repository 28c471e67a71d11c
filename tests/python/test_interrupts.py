"""Ctrl-C stops a run, leaves no process behind and keeps what was finished."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from test_package import GAUSSIAN

import cosmobelt
from program import PLANCK_2018, ROOT


def members(session):
    """The command lines of a session's processes."""
    lines = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(folder.name)) == session:
                lines.append((folder / "cmdline").read_text())
    return lines


def interrupt(call, is_ready, send=os.killpg):
    """Interrupts a Python that makes the call, as a terminal does or, with os.kill, as Jupyter may."""
    code = f"""
import signal, sys, cosmobelt
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True, text=True, **pipes) as python:
        try:
            while not is_ready(python.pid):
                assert python.poll() is None
                time.sleep(0.01)
            send(python.pid, signal.SIGINT)
            assert python.stdout.readline() == "interrupted\n"
            assert len(members(python.pid)) == 1
        finally:
            python.kill()


def runs_class(session):
    return any("cosmobelt-class" in line and "lensing=" in line for line in members(session))


def test_toys_stop_and_resume_to_the_same_answer(tmp_path, capfd):
    study = GAUSSIAN | {"toys": 2e6}
    interrupt(f"cosmobelt.neyman({study}, output='out', threads=1)", lambda _: any(tmp_path.glob("out/toys/*.h5")))
    assert not (tmp_path / "out/summary.json").exists()
    capfd.readouterr()
    resumed = cosmobelt.neyman(study, output="out")
    left = int(capfd.readouterr().err.split()[-1])  # the last word of its progress
    assert 0 < left < resumed.summary["toys"]["total"]
    assert resumed.summary["belt"] == cosmobelt.neyman(study, output="whole").summary["belt"]


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_class_is_stopped_and_not_taken_for_a_failure(tmp_path, monkeypatch, send):
    monkeypatch.setenv("COSMOBELT_CACHE", str(tmp_path / "cache"))
    study = {"theory": {"emulator": "base"}, "likelihood": {"survey.litebird": None}, "params": PLANCK_2018}
    interrupt(f"cosmobelt.evaluate({study}, output='out')", runs_class, send)
    assert not (tmp_path / "out/summary.json").exists()
    assert not (tmp_path / "cache").exists()


def test_training_stops(tmp_path, monkeypatch, released_data):
    monkeypatch.setenv("COSMOBELT_DATA", str(released_data))
    monkeypatch.setenv("COSMOBELT_CACHE", str(tmp_path / "cache"))
    interrupt(f"cosmobelt.train({str(ROOT / 'examples/curvature_recipe.yaml')!r}, output='out', threads=1)", runs_class)
    assert not (tmp_path / "out/emulator.cbor").exists()
