"""Times cosmobelt and the baselines on the same cores, and prints Markdown tables."""

import argparse
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from program import LITE, ROOT, Run, lite, run

PLANCK_DESI = LITE | dict.fromkeys(
    ("planck_2018_lowl.TT_lognormal", "planck_2018_lowl.EE_lognormal", "planck_2018_lensing.native", "bao.desi_dr2")
)

REPEATS = 3  # the fastest counts, since other work on the host can only slow a run


def scan(name: str, lower: float, upper: float) -> dict[str, Any]:
    return {"interest": {name: {"min": lower, "max": upper, "points": 20}}}


STUDIES = {
    "h": lite() | scan("h", 0.65, 0.69),
    "mnu": lite(mnu={"max": 1.2}) | scan("mnu", 0, 0.3) | {"theory": {"emulator": "mnu"}},
    "w0": lite(w0={"min": -2.4, "max": -0.4}) | scan("w0", -2.4, -0.4),
    "h, Planck + DESI": {"likelihood": PLANCK_DESI} | scan("h", 0.675, 0.695),
    "h, LiteBIRD": {"likelihood": {"survey.litebird": {"fields": ["T", "E"]}}} | scan("h", 0.66, 0.69),
    "mnu, CMB-S4 + LiteBIRD + DESI": {
        "theory": {"emulator": "survey"},
        "likelihood": {"survey.cmb_s4": None, "survey.litebird": {"fields": ["T", "E"]}, "survey.desi": None},
        "params": {"N_eff": None},
    }
    | scan("mnu", 0.01, 0.12),
}


def rate_of(result: Run) -> float:
    return float(result.summary["timing"]["toys_per_second"])


def rate_of_two_processes(data: Path) -> float:
    """What the cores give to two unrelated runs of one thread, which threads and ranks cannot beat."""
    words = ("--toys", "1000000", "--device", "cpu", "--threads", "1")
    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(lambda _: rate_of(run("neyman", STUDIES["h"], data, *words)), range(2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the Planck and BAO data")
    parser.add_argument("--capse", type=Path, required=True, help="folder that holds Capse's TT, TE and EE")
    parser.add_argument("--billion", action="store_true", help="also run a billion toys")
    arguments = parser.parse_args()
    runs: dict[str, Run] = {}

    def time_neyman(name: str, toys: int, *options: str, isa: str = "", ranks: int = 0) -> Run:
        label = " ".join([f"{name}, 20 x {toys:,}", *options, isa, f"on {ranks} ranks" if ranks else ""])
        words = ("--toys", str(toys), "--device", "cpu", *options)
        outputs = [Path(folder, f"{len(runs)}.{i}") for i in range(REPEATS if toys <= 1_000_000 else 1)]
        tries = [run("neyman", STUDIES[name], arguments.data, *words, isa=isa, ranks=ranks, output=o) for o in outputs]
        runs[label] = max(tries, key=rate_of)
        return runs[label]

    with tempfile.TemporaryDirectory() as folder:
        for name in STUDIES:
            time_neyman(name, 100_000)
        time_neyman("h", 1_000)
        sustained = time_neyman("h", 1_000_000)
        if arguments.billion:
            time_neyman("h", 50_000_000)
        time_neyman("h", 1_000_000, "--threads", "1")
        time_neyman("h", 1_000_000, "--threads", "1", ranks=2)
        apart = max(rate_of_two_processes(arguments.data) for _ in range(REPEATS))
        if "avx512" in sustained.summary["provenance"]["device"]:
            time_neyman("h", 1_000_000, isa="avx2")
        time_neyman("mnu", 1_000, "--minimizer", "anneal")

        import baselines  # only now, or the children's peak memory would include JAX's
        import jax_toys

        compiled = Path(folder, "0.0/compiled.cbor")
        rates = {
            "A": baselines.baseline_a(arguments.capse, arguments.data),
            "B": jax_toys.baseline_b(compiled),
            "C": baselines.baseline_c(arguments.capse, arguments.data, len(os.sched_getaffinity(0))),
        }
        flops = int(subprocess.run([ROOT / "build/bin/count_flops", compiled], check=True, capture_output=True).stdout)

    ours = rate_of(next(iter(runs.values())))
    print("| Baseline | Toys a second | Mean t | cosmobelt is faster by |\n|---|--:|--:|--:|")
    for name, rate in rates.items():
        theirs = rate.toys_per_second
        print(f"| {name}: {rate.variant} | {theirs:,.0f} | {rate.mean_t:.2f} | {ours / theirs:,.1f} |")
    print(
        "\n| Study | Toys a second | Times A | Whole process (s) | Memory (MiB) | Disk (MiB) |\n|---" + "|--:" * 5 + "|"
    )
    for label, result in runs.items():
        own = rate_of(result)
        cells = f"{own / rates['A'].toys_per_second:.1f} | {result.wall_seconds:.1f} | {result.peak_mib:.0f}"
        print(f"| {' '.join(label.split())} | {own:,.0f} | {cells} | {result.disk_mib:.0f} |")
    print(f"\nTwo unrelated processes: {apart:,.0f} toys a second")
    achieved, peak = flops * rate_of(sustained), baselines.peak_flops()
    print(
        f"\n{flops:,} operations a toy: {achieved / 1e9:.0f} of a peak {peak / 1e9:.0f} GFLOP/s, {achieved / peak:.0%}"
    )


if __name__ == "__main__":
    main()
