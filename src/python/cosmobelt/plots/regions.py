"""The figure of two parameters of interest."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from cosmobelt.plots import style
from cosmobelt.plots.style import Summary, percent, symbol


def region(summary: Summary) -> Figure:
    names = summary["regions"][0]["params"]
    figure, axes = style.one_panel(*map(symbol, names))
    filled = "neyman" if "belt" in summary else "graphical"
    for entry in summary["regions"]:
        outline = Path.make_compound_path(*(Path(contour, closed=True) for contour in entry["contours"]))
        index = summary["levels"].index(entry["level"])
        if entry["method"] == filled:
            label = f"{'toys' if filled == 'neyman' else 'Wilks'}, {percent(entry['level'])}"
            axes.add_patch(PathPatch(outline, color=style.BLUE, alpha=0.5 / (1 + index), lw=0, label=label))
        else:
            axes.add_patch(PathPatch(outline, fill=False, ls="--", lw=0.9, zorder=2, label="_" * index + "Wilks"))
    if "belt" in summary:
        nodes = np.array([list(row["at"].values()) for row in summary["belt"]])
        axes.plot(*nodes.T, ".", ms=1.5, color=style.GREY, label="nodes with toys")
    axes.plot(*(summary["best_fit"]["params"][name] for name in names), "+", color="black", ms=8, label="best fit")
    axes.autoscale_view()
    axes.legend()
    on_outline = {name for entry in summary["regions"] for name in entry.get("active_bounds", [])}
    style.show_active_bounds(axes, summary, {"outline": on_outline})
    return figure
