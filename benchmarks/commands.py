"""Times every command on a small and a large study, as a program and from Python, and prints a Markdown table."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cosmobelt
from program import DEFAULTS, LITE, PLANCK_2018, lite, run, seconds_of

SMALL = lite() | {"interest": {"n_s": {"min": 0.952, "max": 0.976, "points": 20}}, "toys": 2000}
LARGE = {
    "theory": {"emulator": "mnu"},
    "likelihood": LITE
    | dict.fromkeys(
        ("planck_2018_lowl.EE_lognormal", "planckpr4lensing.PlanckPR4Lensing", "bao.desi_dr2", "sn.union3")
    ),
    "params": {"w0": None, "wa": None},
    "interest": {"mnu": {"min": 0, "max": 0.2, "points": 20}},
}
MAIN_JOB = lite() | {"interest": {"h": {"min": 0.65, "max": 0.69, "points": 20}}, "toys": 1_000_000}
COMMANDS = ("evaluate", "fit", "profile", "neyman", "diagnose", "significance", "forecast", "posterior")
STAGES = ("setup", "compile", "toy", "writing", "audit")


def adapted(command: str, study: dict[str, Any]) -> dict[str, Any]:
    if command == "evaluate":
        return study | {"params": PLANCK_2018 | {"A_planck": 1}, "interest": {}}
    if command == "significance":
        return study | {"null_point": {name: scan["max"] for name, scan in study["interest"].items()}}
    return study


def seconds_in_python(command: str, study: dict[str, Any], data: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        getattr(cosmobelt, command)(DEFAULTS | study, data=data, output=folder)
        return time.perf_counter() - start


def time_command(command: str, study: dict[str, Any], data: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        result = run(command, study, data, output=Path(folder))
        plotting = seconds_of("plot", folder) if command != "evaluate" else 0
    stages = {name: result.summary["timing"].get(f"{name}_seconds", 0) for name in STAGES}
    stages["setup"] += result.wall_seconds - result.summary["timing"]["seconds"]
    stages["toy"] -= stages["writing"]
    other = result.wall_seconds - sum(stages.values())
    return [result.wall_seconds, *stages.values(), other, plotting, seconds_in_python(command, study, data)]


def time_merge(study: dict[str, Any], data: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        shards = [f"{folder}/{i}" for i in range(2)]
        for i, shard in enumerate(shards):
            run("neyman", study, data, "--shard", f"{i}/2", output=Path(shard))
        program = seconds_of("merge", *shards, "--data", str(data), "--output", f"{folder}/a", "--no-figures")
        start = time.perf_counter()
        cosmobelt.merge(*shards, data=data, output=f"{folder}/b")
        return f"{program:.2f} |" + " |" * 7 + f" {time.perf_counter() - start:.2f}"


def seconds_to_import() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "from cosmobelt import neyman"], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the released data")
    data = parser.parse_known_args()[0].data
    print(f"`--help`: {min(seconds_of('--help') for _ in range(5)):.2f} s")
    print(f"Starting Python and importing: {min(seconds_to_import() for _ in range(5)):.2f} s")
    pairs = [
        (run("neyman", MAIN_JOB, data).wall_seconds, seconds_in_python("neyman", MAIN_JOB, data)) for _ in range(3)
    ]
    print("The main job: {:.2f} s as a process, {:.2f} s as a call\n".format(*map(min, zip(*pairs, strict=True))))
    print("| Command | Study | Whole process | Start-up | Compiling | Toys | Writing | Audit | Fits, other ", end="")
    print("| Plotting | Python call |\n|---|---" + "|--:" * 9 + "|")
    studies = {"small": SMALL, "large": LARGE}
    for command in COMMANDS:
        for size, study in studies.items():
            try:
                cells = " | ".join(f"{cell:.2f}" for cell in time_command(command, adapted(command, study), data))
            except RuntimeError as error:  # a run that fails a check has no time worth quoting
                cells = "refused, or status 3" + " |" * 8
                print(error, file=sys.stderr)
            print(f"| `{command}` | {size} | {cells} |", flush=True)
    for size, study in studies.items():
        print(f"| `merge` | {size} | {time_merge(study, data)} |")


if __name__ == "__main__":
    main()
