"""What the commands return."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from cosmobelt import _core

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Kind = Literal["crossing", "bound", "scan_limit", "emulator_edge"]


@dataclass(frozen=True)
class Piece:
    """A stretch of an interval. An end whose kind is `scan_limit` or `emulator_edge` is open, and is no limit."""

    lower: float
    upper: float
    lower_kind: Kind
    upper_kind: Kind
    lower_error: float
    upper_error: float
    lower_active_bounds: tuple[str, ...] = ()
    upper_active_bounds: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Result:
    """A command's summary. It prints as the program's table, and stands for its folder where a path is wanted."""

    summary: dict[str, Any]

    def __repr__(self) -> str:
        return _core.format_summary(json.dumps(self.summary)).rstrip("\n")

    def __fspath__(self) -> str:
        return str(self.summary["output"])

    @property
    def folder(self) -> Path:
        return Path(self)

    @property
    def problems(self) -> list[str]:
        """Why the result must not be quoted."""
        return list(self.summary["problems"])

    @property
    def chi2(self) -> float:
        """At the best fit, or at the point of `evaluate`."""
        return float(self.summary.get("best_fit", self.summary)["chi2"])

    @property
    def params(self) -> dict[str, float]:
        """Likewise, with the derived ones."""
        return dict(self.summary.get("best_fit", self.summary)["params"])

    @property
    def profile(self) -> dict[str, NDArray[np.float64]]:
        """An array over the scan for `chi2`, `t` and every parameter that the rows hold."""
        rows = [
            {"chi2": row["chi2"], "t": row["t"]} | row.get("params", {}) | row["at"] for row in self.summary["profile"]
        ]
        return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}

    def interval(self, method: str, level: float) -> list[Piece]:
        """Usually one piece, but a profile with two valleys can give more, and a short scan none."""
        intervals = {(row["method"], row["level"]): row["pieces"] for row in self.summary.get("intervals", [])}
        if (method, level) not in intervals:
            raise KeyError(f"this result has no {method} interval at {level}, only {list(intervals)}")
        return [
            Piece(**piece | {key: tuple(names) for key, names in piece.items() if key.endswith("_active_bounds")})
            for piece in intervals[method, level]
        ]

    def figures(self) -> dict[str, "Figure"]:
        """Every figure that the result has the numbers for, by name."""
        from cosmobelt import plots  # matplotlib is slow to import

        return plots.draw(self.summary, self.folder)

    def plot(self, name: str | None = None) -> "Figure":
        """The figure of this name, or the first one."""
        figures = self.figures()
        if not figures or (name is not None and name not in figures):
            raise KeyError(f"this result has only the figures {list(figures)}")
        return figures[name or next(iter(figures))]


@dataclass(frozen=True, repr=False)
class TrainedEmulator:
    """It prints as the program's table, and stands for its folder in a study's `theory`."""

    card: dict[str, Any]
    folder: Path
    table: str

    def __repr__(self) -> str:
        return self.table.rstrip("\n")

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def problems(self) -> list[str]:
        test = self.card.get("study", {"met": True})
        return [] if test["met"] else [f"the error in t is {test['t_error']:.3f}, above the goal of {test['goal']}"]


class DoNotQuote(Exception):
    """The run finished and is stored, but failed a check. `result` holds it all the same."""

    def __init__(self, result: Result | TrainedEmulator) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return "\n".join([f"the result in {self.result.folder} must not be quoted:", *self.result.problems])


def quotable[T: (Result, TrainedEmulator)](result: T) -> T:
    if result.problems:
        raise DoNotQuote(result)
    return result


def load(folder: str | os.PathLike[str]) -> Result:
    """The latest result in a folder, whether Python or the program made it."""
    return quotable(Result(json.loads(_core.read_summary(folder)) | {"output": os.fspath(folder)}))
