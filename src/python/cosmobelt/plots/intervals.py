"""Figures of one parameter of interest."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cosmobelt.plots import style
from cosmobelt.plots.style import METHODS, Summary, column, percent, symbol, tested_name, tested_values


def _wilks_cut(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2) ** 2


def _draw_observed(axes: Axes, summary: Summary) -> None:
    rows = summary["profile"]
    x, t = tested_values(rows), column(rows, "t")
    axes.plot(x, t, "o-", color="black", ms=3, lw=1.2, label="observed", zorder=3)
    for row in rows:
        if "t_exact" in row:
            axes.plot(*row["at"].values(), row["t_exact"], "x", color=style.RED, ms=7, label="CLASS", zorder=4)
    axes.set_ylim(0, 2.1 * _wilks_cut(summary["levels"][-1]))
    axes.margins(x=0)
    pieces = [piece for interval in summary["intervals"] for piece in interval["pieces"]]
    ends = {
        f"{side} end": {name for piece in pieces for name in piece.get(f"{side}_active_bounds", [])}
        for side in ("lower", "upper")
    }
    style.show_active_bounds(axes, summary, ends)


def _label_levels(axes: Axes, levels: list[float], height_of: Callable[[float], float]) -> None:
    """Labels of close levels, such as 95% and 95.45%, move apart."""
    heights = [height_of(level) for level in levels]
    place = axes.get_yaxis_transform()
    for level, height in zip(levels, heights, strict=True):
        above = any(height < other < 1.15 * height for other in heights)
        below = any(other < height < 1.15 * other for other in heights)
        side = "center" if above == below else "top" if above else "bottom"
        axes.annotate(percent(level), (1, height), (3, 0), xycoords=place, textcoords="offset points", va=side, size=9)


def _draw_pieces(axes: Axes, interval: Summary, height: float, width: float) -> None:
    colour = METHODS[interval["method"]][1]
    for piece in interval["pieces"]:
        axes.plot([piece["lower"], piece["upper"]], [height] * 2, color=colour, lw=width, solid_capstyle="butt")
        for side, arrow in (("lower", "<"), ("upper", ">")):
            if piece[f"{side}_kind"] in ("scan_limit", "emulator_edge"):
                axes.plot(piece[side], height, arrow, color=colour, ms=5, clip_on=False)


def _draw_intervals(axes: Axes, summary: Summary, top: float) -> dict[float, str]:
    """A row a method, from `top` down; narrower levels are thicker. Returns the rows' labels by height."""
    methods = list(dict.fromkeys(interval["method"] for interval in summary["intervals"]))
    for interval in summary["intervals"]:
        width = 1.5 + 3 * summary["levels"][::-1].index(interval["level"]) / max(len(summary["levels"]) - 1, 1)
        _draw_pieces(axes, interval, top - methods.index(interval["method"]), width)
    return {top - row: METHODS[method][0] for row, method in enumerate(methods)}


def profile(summary: Summary) -> Figure:
    """The profile with its cuts, above every method's interval."""
    rows = summary["profile"]
    methods = len({interval["method"] for interval in summary["intervals"]})
    figure = Figure((5.4, 3.4 + 0.2 * methods), layout="constrained")
    axes, strip = figure.subplots(2, sharex=True, height_ratios=[3, 0.1 + 0.2 * methods])
    _draw_observed(axes, summary)
    x = tested_values(rows)
    for index, (level, cuts) in enumerate(zip(summary["levels"], column(rows, "cuts").T, strict=True)):
        axes.axhline(_wilks_cut(level), color=style.GREY, ls=":", lw=1, label="_" * index + "Wilks's cut")
        if np.abs(cuts - _wilks_cut(level)).max() > 1e-3:
            axes.plot(x, cuts, color=style.ORANGE, ls="--", lw=1.2, label="_" * index + "boundary-corrected cut")
    _label_levels(axes, summary["levels"], _wilks_cut)
    if "parabola" in summary:
        fine = np.linspace(x[0], x[-1], 200)
        curve = ((fine - summary["parabola"]["vertex"]) / summary["parabola"]["sigma"]) ** 2
        offset = np.mean(np.interp(x, fine, curve) - column(rows, "t"))
        axes.plot(fine, curve - offset, color=style.PURPLE, lw=1, label="parabola")
    axes.set_ylabel(style.T_LABEL)
    axes.legend()
    labels = _draw_intervals(strip, summary, 0)
    strip.set_yticks(list(labels), list(labels.values()), size=9)
    strip.set(xlabel=symbol(tested_name(rows)), ylim=(0.3 - methods, 0.7))
    strip.tick_params(axis="y", length=0)
    return figure


def belt(summary: Summary) -> Figure:
    """The toys' critical values, with the observed curve."""
    rows = sorted(summary["belt"], key=lambda row: list(row["at"].values()))
    figure, axes = style.one_panel(symbol(tested_name(rows)), style.T_LABEL)
    x = tested_values(rows)
    for index, level in enumerate(summary["levels"]):
        critical = [row["critical"][index] for row in rows]
        hidden = "_" * index
        axes.fill_between(x, column(critical, "t"), color=style.BLUE, alpha=0.13, lw=0)
        axes.errorbar(
            x,
            column(critical, "t"),
            column(critical, "error"),
            color=style.BLUE,
            lw=1.2,
            label=hidden + "critical value from toys",
        )
        axes.axhline(_wilks_cut(level), color=style.GREY, ls=":", lw=1, label=hidden + "Wilks's cut")
    _label_levels(axes, summary["levels"], _wilks_cut)
    _draw_observed(axes, summary)
    axes.legend()
    return figure


def p_values(summary: Summary) -> Figure:
    rows = [row for row in summary["belt"] if "refines" not in row]
    figure, axes = style.one_panel(symbol(tested_name(rows)), "$p$")
    x = tested_values(rows)
    wilks = [2 * NormalDist().cdf(-(t**0.5)) for t in column(summary["profile"], "t")]
    axes.plot(x, wilks, color=style.GREY, ls="--", lw=1, label="Wilks")
    axes.errorbar(
        x, column(rows, "p_value"), column(rows, "p_value_error"), fmt="o-", ms=3, color=style.BLUE, label="toys"
    )
    if "cls" in rows[0]:
        axes.errorbar(
            x, column(rows, "cls"), column(rows, "cls_error"), fmt="s-", ms=3, color=style.GREEN, label="CL$_s$"
        )
        band = summary["expected_limits"][-1]
        limits = [x[-1] if limit is None else limit for limit in band["limits"]]
        height = [1 - band["level"]] * 2
        axes.plot(limits[::4], height, color="#F0E442", lw=7, solid_capstyle="butt", zorder=1)
        axes.plot(
            limits[1::2],
            height,
            color=style.GREEN,
            alpha=0.5,
            lw=7,
            solid_capstyle="butt",
            zorder=1,
            label=r"expected CL$_s$ limit, $\pm1\sigma$ and $\pm2\sigma$",
        )
        axes.plot(limits[2], height[0], "|", color="black", ms=9)
    for level in summary["levels"]:
        axes.axhline(1 - level, color=style.GREY, ls=":", lw=1)
    _label_levels(axes, summary["levels"], lambda level: 1 - level)
    axes.set(yscale="log", ylim=((1 - summary["levels"][-1]) / 30, 1.3))
    axes.margins(x=0)
    axes.legend(loc="lower left")
    return figure


def estimate_belt(summary: Summary) -> Figure:
    """Neyman's own picture: the central ranges of the estimate at each true value."""
    rows = [row for row in summary["belt"] if "estimates" in row]
    name = tested_name(rows)
    figure, axes = style.one_panel(f"estimated {symbol(name)}", f"true {symbol(name)}")
    ranges = column(rows, "estimates")
    for index, level in enumerate(summary["levels"]):
        alpha = 0.5 / (1 + 1.5 * index)
        axes.fill_betweenx(
            tested_values(rows),
            *ranges[:, index].T,
            color=style.BLUE,
            alpha=alpha,
            lw=0,
            label=f"central {percent(level)} of toys",
        )
    axes.axvline(summary["best_fit"]["params"][name], color="black", label="observed")
    axes.margins(y=0)
    axes.legend(loc="lower right")
    return figure


def tracked_params(summary: Summary) -> list[str]:
    """Those that move along the profile, less any that only repeat another in other units."""
    rows = summary["profile"]
    skipped = {tested_name(rows), "ln_A_s_damped", "h_rd", "H0" if tested_name(rows) == "h" else "h"}
    tracks = {name: column([row["params"] for row in rows], name) for name in rows[0]["params"] if name not in skipped}
    return [name for name, track in tracks.items() if np.ptp(track) > 1e-7 * np.abs(track).max()]


def nuisance_tracks(summary: Summary) -> Figure:
    rows = summary["profile"]
    names = tracked_params(summary)
    figure, axes = style.panels(len(names))
    for panel, name in zip(axes, names, strict=True):
        panel.plot(tested_values(rows), [row["params"][name] for row in rows], ".-", color=style.BLUE, ms=4)
        panel.set_ylabel(symbol(name))
    figure.supxlabel(symbol(tested_name(rows)))
    return figure


def comparison(summaries: dict[str, Summary]) -> Figure:
    """One panel for each parameter of interest."""
    groups: dict[str, dict[str, Summary]] = {}
    for label, summary in summaries.items():
        groups.setdefault(tested_name(summary["profile"]), {})[label] = summary
    heights = [sum(2 + len({i["method"] for i in s["intervals"]}) for s in group.values()) for group in groups.values()]
    figure = Figure((5.6, 0.6 * len(groups) + 0.19 * sum(heights)), layout="constrained")
    grid = figure.subplots(len(groups), height_ratios=heights, squeeze=False)
    for axes, (name, group) in zip(grid[:, 0], groups.items(), strict=True):
        labels: dict[float, str] = {}
        for label, summary in group.items():
            top = min(labels, default=2) - 2.5
            title = style.as_text(label) + (" (do not quote)" if summary["problems"] else "")
            axes.text(0.01, top + 1, title, transform=axes.get_yaxis_transform(), va="center", size=9, weight="bold")
            labels |= _draw_intervals(axes, summary, top)
        axes.set_yticks(list(labels), list(labels.values()), size=9)
        levels = sorted({level for summary in group.values() for level in summary["levels"]})
        axes.set(xlabel=f"{symbol(name)}, at {' and '.join(map(percent, levels))}", ylim=(min(labels) - 1, 1.5))
        axes.tick_params(axis="y", length=0)
    return figure
