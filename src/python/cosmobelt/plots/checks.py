"""Figures that stand beside a result: CLASS, the goodness of fit and the posterior."""

import numpy as np
from matplotlib.figure import Figure

from cosmobelt.plots import style
from cosmobelt.plots.style import Summary, column, symbol


def against_class(summary: Summary) -> Figure:
    figure, axes = style.one_panel("$t$ from the emulator", r"$t_\mathrm{CLASS} - t$")
    axes.axhspan(-0.3, 0.3, color=style.GREY, alpha=0.12, lw=0, label="allowed")
    axes.axhline(0, color="black", lw=0.6)
    kinds = (
        ("tests", "observed data", "s", "black"),
        ("limit_shifts", "interval ends", "D", style.ORANGE),
        ("toys", "toys", "o", style.BLUE),
    )
    for key, label, marker, colour in kinds:
        if rows := summary["exact"][key]:
            axes.plot(
                column(rows, "t"), column(rows, "t_exact") - column(rows, "t"), marker, ms=4, color=colour, label=label
            )
    axes.margins(y=0.25)
    axes.set_xlim(left=0)
    axes.legend(loc="upper center", ncols=4, columnspacing=0.8, handletextpad=0.3)
    return figure


def goodness_of_fit(summary: Summary) -> Figure:
    goodness = summary["goodness_of_fit"]
    rows = goodness["terms"] | {"all together": goodness}
    figure = Figure((6.4, 1 + 0.28 * len(rows)), layout="constrained")
    axes = figure.add_subplot(xlabel=r"share of toys with a higher $\chi^2$", xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6))
    values = list(rows.values())
    axes.errorbar(
        column(values, "p_value"),
        range(len(rows)),
        xerr=column(values, "error"),
        fmt="o",
        ms=4,
        color=style.BLUE,
        clip_on=False,
    )
    for index, row in enumerate(values):
        if row.get("is_upper_bound"):
            axes.annotate(
                f"$p <$ {row['p_value']:.3g}",
                (row["p_value"], index),
                (6, 0),
                textcoords="offset points",
                va="center",
                size=9,
            )
    if names := summary["best_fit"].get("active_bounds"):
        axes.set_title(f"best fit on a bound of {', '.join(map(symbol, names))}", loc="left", size=9)
    axes.axvspan(0, 0.05, color=style.RED, alpha=0.12, lw=0)
    axes.set_yticks(
        range(len(rows)), [f"{style.as_text(name)} ({row['data_points']})" for name, row in rows.items()], size=9
    )
    return figure


def posterior(summary: Summary) -> Figure:
    """Each marginal, shaded over its credible intervals. The profile likelihood is dashed."""
    params = {name: entry for name, entry in summary["posterior"]["params"].items() if name != "ln_A_s_damped"}
    figure, axes = style.panels(len(params))
    rows = summary.get("profile", [])
    for panel, (name, entry) in zip(axes, params.items(), strict=True):
        edges = np.linspace(entry["range"][0], entry["range"][1], len(entry["shares"]) + 1)
        panel.stairs(
            np.array(entry["shares"]) / max(entry["shares"]), edges, color=style.RED, baseline=None, label="posterior"
        )
        for interval in entry["intervals"]:
            panel.axvspan(
                interval["pieces"][0]["lower"], interval["pieces"][0]["upper"], color=style.RED, alpha=0.1, lw=0
            )
        if rows and style.tested_name(rows) == name:
            panel.plot(
                style.tested_values(rows), np.exp(-column(rows, "t") / 2), "--", color="black", lw=1, label="profile"
            )
            panel.legend()
        if entry["sigma"] is None:
            panel.set_title("unconstrained", size=9)
        elif name in summary["posterior"].get("active_bounds", []):
            panel.set_title("cut off by its bound", size=9)
        panel.set(xlabel=symbol(name), yticks=[], xlim=entry["range"], ylim=(0, 1.1))
    return figure
