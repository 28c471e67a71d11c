"""What every figure shares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

Summary = dict[str, Any]
Array = NDArray[np.float64]

STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "text.usetex": False,  # whatever the user's matplotlibrc says: TeX would read labels as commands
    "text.parse_math": True,
    "mathtext.fontset": "stix",
    "font.size": 11,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "axes.formatter.useoffset": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)
METHODS = {
    "graphical": ("graphical", GREY),
    "boundary_corrected": ("boundary-corrected", ORANGE),
    "parabola": ("parabola", PURPLE),
    "neyman": ("Neyman", BLUE),
    "cls": (r"CL$_s$", GREEN),
    "central": ("central", SKY),
    "upper": ("upper", SKY),
    "likelihood_ratio": ("likelihood-ratio order", SKY),
    "credible": ("credible", RED),
}
SYMBOLS = {
    "omega_b": r"$\omega_\mathrm{b}$",
    "omega_cdm": r"$\omega_\mathrm{cdm}$",
    "theta_s_100": r"$100\,\theta_\mathrm{s}$",
    "ln_A_s_1e10": r"$\ln(10^{10}A_\mathrm{s})$",
    "ln_A_s_damped": r"$\ln(10^{10}A_\mathrm{s}e^{-2\tau})$",
    "n_s": r"$n_\mathrm{s}$",
    "tau_reio": r"$\tau$",
    "mnu": r"$\Sigma m_\nu$ [eV]",
    "w0": "$w_0$",
    "wa": "$w_a$",
    "N_eff": r"$N_\mathrm{eff}$",
    "r": "$r$",
    "n_t": r"$n_\mathrm{t}$",
    "A_planck": r"$A_\mathrm{Planck}$",
    "h": "$h$",
    "H0": r"$H_0$ [km s$^{-1}$ Mpc$^{-1}$]",
    "Omega_m": r"$\Omega_\mathrm{m}$",
    "sigma8": r"$\sigma_8$",
    "S8": "$S_8$",
    "r_d": r"$r_\mathrm{d}$ [Mpc]",
    "h_rd": r"$h\,r_\mathrm{d}$ [Mpc]",
    "BBdust": r"$A_\mathrm{d}$ [$\mu$K$^2$]",
    "BBsync": r"$A_\mathrm{sync}$ [$\mu$K$^2$]",
    "BBalphadust": r"$\alpha_\mathrm{d}$",
    "BBalphasync": r"$\alpha_\mathrm{s}$",
    "BBbetadust": r"$\beta_\mathrm{d}$",
    "BBbetasync": r"$\beta_\mathrm{s}$",
    "BBdustsynccorr": r"$\epsilon$",
}
T_LABEL = r"$t = \Delta\chi^2$"


def as_text(text: str) -> str:
    """Keeps matplotlib from reading a user's words as mathematics."""
    return text.replace("$", r"\$")


def symbol(name: str) -> str:
    return SYMBOLS.get(name, as_text(name))


def percent(level: float) -> str:
    return f"{100 * level:.6g}%"


def one_panel(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure((4.8, 3.6), layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = min(count, 3) if count <= 9 else 4
    rows = -(-count // columns)
    figure = Figure((0.4 + 2.5 * columns, 0.3 + 2 * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.locator_params(nbins=4)
    return figure, axes


def show_active_bounds(axes: Axes, summary: Summary, subjects: dict[str, set[str]]) -> None:
    """One line of the title for the best fit and for each of the other subjects, if it rests on bounds."""
    subjects = {"best fit": set(summary["best_fit"].get("active_bounds", []))} | subjects
    lines = [
        f"{subject} on a bound of {', '.join(map(symbol, sorted(names)))}"
        for subject, names in subjects.items()
        if names
    ]
    axes.set_title("\n".join(lines), loc="left", size=9)


def tested_name(rows: list[Summary]) -> str:
    return str(next(iter(rows[0]["at"])))


def tested_values(rows: list[Summary]) -> Array:
    return np.array([row["at"][tested_name(rows)] for row in rows])


def column(rows: list[Summary], key: str) -> Array:
    """A null becomes NaN, which is not drawn."""
    return np.array([row[key] for row in rows], dtype=float)
