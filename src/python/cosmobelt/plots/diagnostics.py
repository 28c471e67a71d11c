"""Figures of toys against the asymptotic formulae."""

import io
from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from cosmobelt.plots import style
from cosmobelt.plots.style import METHODS, Array, Summary, column, percent, symbol, tested_name, tested_values

FORMULAE = {
    "chi2": (r"$\chi^2$", style.RED, "-"),
    "bounded_chi2": (r"bounded $\chi^2$", style.ORANGE, "--"),
    "noncentral_chi2": (r"non-central $\chi^2$", style.RED, "-"),
}


def _tabulated(folder: Path, row: int) -> tuple[Array, Array]:
    """The estimates and the t of one hypothesis's toys; none if the tables are gone."""
    estimates, t = [np.empty(0)], [np.empty(0)]
    for name in sorted(folder.glob("diagnose/toys/*.h5")):
        with h5py.File(io.BytesIO(name.read_bytes())) as file:  # by path, HDF5 would need flock
            estimates.append(file["estimate"][row])
            t.append(file["t"][row])
    return np.hstack(estimates), np.hstack(t)


def _draw_t(axes: Axes, histogram: Summary, sideways: bool) -> float:
    """Returns where the histogram ends."""
    edges = histogram["bin_width"] * np.arange(len(histogram["toys"]) + 1)
    axes.stairs(
        histogram["toys"],
        edges,
        orientation="horizontal" if sideways else "vertical",
        fill=True,
        color=style.BLUE,
        alpha=0.4,
        label="toys",
    )
    centres = (edges[1:] + edges[:-1]) / 2
    for name, (label, colour, line) in FORMULAE.items():
        if name in histogram and (
            name != "bounded_chi2" or not np.allclose(histogram[name], histogram["chi2"], atol=1e-5)
        ):
            axes.plot(
                *((histogram[name], centres) if sideways else (centres, histogram[name])),
                line,
                color=colour,
                lw=1.2,
                label=label,
            )
    (axes.set_xscale if sideways else axes.set_yscale)("log")
    (axes.set_xlim if sideways else axes.set_ylim)(1e-5, 1)
    return float(edges[-1])


def _draw_estimates(axes: Axes, row: Summary, true_value: float) -> tuple[float, float]:
    """Returns the range that holds nearly all of them."""
    estimate = row["estimate"]
    edges, shares = np.array(estimate["edges"]), np.array(estimate["shares"])
    axes.stairs(shares / np.diff(edges), edges, fill=True, color=style.BLUE, alpha=0.4)
    if sigma := row["asimov"]["sigma"]:
        gaussian = np.exp(-(((edges - true_value) / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))
        axes.plot(edges, gaussian, color=style.RED, lw=1.2)
    for key, x, side in (("share_below", 0.02, "left"), ("share_above", 0.98, "right")):
        if estimate[key] > 0.005:
            axes.text(x, 0.95, f"{estimate[key]:.0%} at this end", transform=axes.transAxes, ha=side, va="top", size=9)
    axes.set(yticks=[], ylim=(0, 1.5 * np.quantile(shares / np.diff(edges), 0.96) or None))
    cumulative = estimate["share_below"] + np.append(0, shares.cumsum())
    lowest, highest = np.interp([1e-4, 1 - 1e-4], cumulative, edges)
    return float(lowest), float(highest)


def wald(summary: Summary, index: int, folder: Path, alternative: bool = False) -> Figure:
    """t against the estimate with Wald's curve, and the histogram of each at its side."""
    row = summary["diagnostics"][index]
    ((name, true_value),) = row["at"].items()
    tested = row["alternative"]["tested"] if alternative else true_value
    figure = Figure((5.6, 4.6), layout="constrained")
    grid = figure.add_gridspec(2, 2, width_ratios=[3, 1.25], height_ratios=[1, 3])
    axes = figure.add_subplot(grid[1, 0], xlabel=f"estimated {symbol(name)}", ylabel=style.T_LABEL)
    top = figure.add_subplot(grid[0, 0], sharex=axes)
    side = figure.add_subplot(grid[1, 1], sharey=axes, xlabel="share of toys")
    lowest, highest = _draw_estimates(top, row, true_value)
    t_max = _draw_t(side, (row["alternative"] if alternative else row)["t"], sideways=True)
    margin = 0.02 * (highest - lowest)
    extent = [[lowest - margin, highest + margin], [0, t_max]]
    estimates, t = _tabulated(folder, index + alternative * len(summary["diagnostics"]))
    if len(t) > 0:
        axes.hist2d(estimates, t, bins=110, range=extent, cmap="Blues", norm=LogNorm(0.2), rasterized=True)
    if sigma := row["asimov"]["sigma"]:
        x = np.linspace(lowest, highest, 200)
        axes.plot(x, ((x - tested) / sigma) ** 2, color=style.RED, lw=1, label=rf"Wald, $\sigma$ = {sigma:.3g}")
    if not alternative:
        axes.plot(row["asimov"]["values"], row["asimov"]["t"], ".", color="black", ms=4, label="Asimov profile")
    axes.axvline(true_value, ymax=0.72, color=style.GREY, ls=":", lw=1, label="truth")
    axes.set(xlim=extent[0], ylim=extent[1])
    axes.locator_params(axis="x", nbins=5)
    top.tick_params(labelbottom=False)
    side.tick_params(labelleft=False)
    key = figure.add_subplot(grid[0, 1])
    key.axis("off")
    key.legend(
        *side.get_legend_handles_labels(), loc="center", title=f"{summary['toys']['done']:,} toys", title_fontsize=9
    )
    axes.legend(loc="upper center")
    return figure


def coverage(summary: Summary) -> Figure:
    rows = summary["diagnostics"]
    figure = Figure((4.8, 0.9 + 1.6 * len(summary["levels"])), layout="constrained")
    grid = figure.subplots(len(summary["levels"]), sharex=True, squeeze=False)[:, 0]
    x = np.arange(len(rows))
    for axes, level in zip(grid, summary["levels"], strict=True):
        axes.axhline(level, color="black", lw=0.8)
        for offset, method in enumerate(dict.fromkeys(entry["method"] for entry in rows[0]["coverage"])):
            found = [e for row in rows for e in row["coverage"] if (e["method"], e["level"]) == (method, level)]
            label, colour = METHODS[method]
            axes.errorbar(
                x + 0.1 * (offset - 1),
                column(found, "coverage"),
                column(found, "error"),
                fmt="o",
                ms=4,
                color=colour,
                label=label,
            )
        axes.set_ylabel(f"coverage of {percent(level)}")
    grid[-1].set_xticks(x, [f"{value:.4g}" for value in tested_values(rows)])
    grid[-1].set(xlabel=f"true {symbol(tested_name(rows))}", xlim=(-0.5, len(rows) - 0.5))
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


def significance(summary: Summary) -> Figure:
    """The null's tail, out to the observed t."""
    result = summary["significance"]
    figure, axes = style.one_panel(style.T_LABEL, "chance of a higher $t$")
    histogram = result["distribution"]
    edges = histogram["bin_width"] * np.arange(len(histogram["toys"]) + 1)
    for key, label, colour, line in (("toys", "plain toys", style.BLUE, "-"), ("chi2", "Wilks", style.GREY, "--")):
        tail = 1 - np.append(0, np.cumsum(histogram[key]))
        axes.plot(edges[tail > 1e-9], tail[tail > 1e-9], line, color=colour, lw=1.2, label=label)
    axes.plot(result["t"], result["wilks"]["p_value"], "o", mfc="none", color=style.GREY, ms=8)
    bound = result["is_upper_bound"]
    label = rf"observed, {'over ' * bound}{result['sigma']:.2f}$\sigma$"
    axes.errorbar(
        result["t"],
        result["p_value"],
        None if bound else result["error"],
        fmt="v" if bound else "o",
        ms=4,
        color="black",
        label=label,
    )
    axes.set(yscale="log", xlim=(0, None))
    axes.legend()
    return figure
