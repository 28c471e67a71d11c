"""compare_devices.py PROGRAM...: compares the intervals and the times of examples on the CPU and on a GPU."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).parent.parent / "examples"
STUDIES = ("lite_h", "lite_mnu", "lite_w0", "planck_desi_mnu", "planck_desi_union3_wa", "desi_omega_m")
TOYS_PER_POINT = 200_000
LONG_RUN_TOYS_PER_POINT = 20_000_000
MAX_DIFFERENCE_IN_ERRORS = 1.0  # both devices draw the same mocks


def run_neyman(program: list[str], study: str, device: str, toy_count: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory) / "study.yaml"
        file.write_text((EXAMPLES / f"{study}.yaml").read_text() + "exact_checks: 0\n")
        options = ["--device", device, "--toys", str(toy_count), "--no-figures", "--output", f"{directory}/result"]
        process = subprocess.run([*program, "neyman", str(file), *options], capture_output=True, text=True)
        if process.returncode not in (0, 3):
            raise RuntimeError(f"{study} on {device}: {process.stderr}")
        summary: dict[str, Any] = json.loads((Path(directory) / "result/summary.json").read_text())
    timing = summary["timing"]
    parts = ", ".join(
        f"{key.removesuffix('_seconds')} {value:.2f}" for key, value in timing.items() if "_seconds" in key
    )
    print(
        f"{study}, {toy_count} toys a point on {summary['provenance']['device']}: status {process.returncode}, "
        f"{timing['toys_per_second']:.3g} toys/s, {timing['seconds']:.1f} s ({parts})",
        *summary["problems"],
        flush=True,
    )
    return summary


def get_largest_difference(first: dict[str, Any], second: dict[str, Any]) -> float:
    """Between the interval endpoints that have an error, in units of it."""
    largest = 0.0
    for one, other in zip(first["intervals"], second["intervals"], strict=True):
        if len(one["pieces"]) != len(other["pieces"]):
            return math.inf
        for a, b in zip(one["pieces"], other["pieces"], strict=True):
            for side in ("lower", "upper"):
                if a[f"{side}_error"] > 0:
                    largest = max(largest, abs(a[side] - b[side]) / a[f"{side}_error"])
    return largest


def main(program: list[str]) -> int:
    largest = 0.0
    for study in STUDIES:
        on_cpu, on_default = (run_neyman(program, study, device, TOYS_PER_POINT) for device in ("cpu", "auto"))
        difference = get_largest_difference(on_cpu, on_default)
        print(f"{study}: the endpoints differ by at most {difference:.3f} of their errors")
        largest = max(largest, difference)
        if on_default["provenance"]["device"].startswith("cuda") and study in ("lite_h", "lite_mnu", "planck_desi_mnu"):
            run_neyman(program, study, "cuda", LONG_RUN_TOYS_PER_POINT)
    return int(largest > MAX_DIFFERENCE_IN_ERRORS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
