"""Figures from result folders, as PDF and PNG. They draw what the summary holds, and compute nothing that is quoted."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from cosmobelt.plots import checks, diagnostics, forecasts, intervals, regions
from cosmobelt.plots.style import STYLE, Summary


def figures_of(summary: Summary, folder: Path) -> Iterator[tuple[str, Figure]]:
    """Every figure that a summary has the numbers for, by name."""
    if "regions" in summary:
        yield "region", regions.region(summary)
    elif "profile" in summary:
        yield "profile", intervals.profile(summary)
        if intervals.tracked_params(summary):
            yield "nuisances", intervals.nuisance_tracks(summary)
        if "belt" in summary:
            yield "belt", intervals.belt(summary)
            yield "p_values", intervals.p_values(summary)
        if "estimates" in summary.get("belt", [{}])[0]:
            yield "estimates", intervals.estimate_belt(summary)
    for index, row in enumerate(summary.get("diagnostics", [])):
        suffix = f"_{index + 1}" if len(summary["diagnostics"]) > 1 else ""
        yield "wald" + suffix, diagnostics.wald(summary, index, folder)
        if "alternative" in row:
            yield "alternative" + suffix, diagnostics.wald(summary, index, folder, alternative=True)
    if any(row["coverage"] for row in summary.get("diagnostics", [])):
        yield "coverage", diagnostics.coverage(summary)
    if "significance" in summary:
        yield "significance", diagnostics.significance(summary)
    if "chances" in summary.get("forecast", {}).get("discovery", {}):
        yield "discovery", forecasts.discovery(summary)
    if "sweep" in summary.get("forecast", {}):
        yield "sweep", forecasts.sweep(summary)
    if "posterior" in summary:
        yield "posterior", checks.posterior(summary)
    if "goodness_of_fit" in summary:
        yield "goodness_of_fit", checks.goodness_of_fit(summary)
    if summary["exact"]["max_t_error"] is not None:
        yield f"exact_{summary['command']}", checks.against_class(summary)


def draw(summary: Summary, folder: Path) -> dict[str, Figure]:
    """Those figures in our style, marked if they must not be quoted."""
    with mpl.rc_context(STYLE):
        figures = dict(figures_of(summary, folder))
        for figure in figures.values() if summary["problems"] else []:
            figure.suptitle("Do not quote: see the summary's problems", color="firebrick")
    return figures


def save(figure: Figure, stem: Path) -> list[Path]:
    """Writes STEM.pdf and STEM.png whole, or not at all."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    files = [stem.with_name(f"{stem.name}.{kind}") for kind in ("pdf", "png")]
    for file in files:
        unfinished = file.with_name(f"{file.name}.{os.getpid()}.cosmobelt-unfinished")
        try:
            figure.savefig(unfinished, format=file.suffix[1:])
            unfinished.replace(file)
        finally:
            unfinished.unlink(missing_ok=True)
    return files


def plot(folders: list[Path], output: Path) -> list[Path]:
    """Each folder's figures go to its figures/; a comparison of several folders' intervals goes to `output`."""
    files = []
    latest = {}
    names_differ = len({folder.resolve().name for folder in folders}) == len(folders)
    with mpl.rc_context(STYLE):
        for folder in folders:
            figures: dict[str, Figure] = {}
            for file in [*sorted(folder.glob("summary-*.json")), folder / "summary.json"]:
                summary = json.loads(file.read_text(encoding="utf-8"))
                figures |= draw(summary, folder)
                if "intervals" in summary:
                    latest[folder.resolve().name if names_differ else str(folder)] = summary
            for name, figure in figures.items():
                files += save(figure, folder / "figures" / name)
        if len(latest) > 1:
            files += save(intervals.comparison(latest), output / "comparison")
    return files


def main(arguments: list[str]) -> None:
    for file in plot([Path(folder) for folder in arguments[1:]], Path(arguments[0])):
        print(file)
