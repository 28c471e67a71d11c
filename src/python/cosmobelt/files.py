"""The files of Cobaya and MontePython."""

import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cosmobelt import _core
from cosmobelt.results import Result, load
from cosmobelt.studies import FilePath


@dataclass(frozen=True, repr=False)
class Conversion:
    """It stands for its study file where a path is wanted."""

    study: Path
    notes: list[str]  # what was not carried over as it was

    def __repr__(self) -> str:
        return _core.format_conversion(self.study, self.notes).rstrip("\n")

    def __fspath__(self) -> str:
        return str(self.study)


def convert(*files: FilePath, output: FilePath = "") -> Conversion:
    """Writes a study from Cobaya's input, a .bestfit, or a .bestfit and its .covmat. Warns of what it leaves out."""
    conversion = Conversion(*_core.convert(files, os.fspath(output)))
    if conversion.notes:
        warnings.warn(repr(conversion), stacklevel=2)
    return conversion


def export(result: FilePath, output: FilePath | None = None) -> list[Path]:
    """Writes OUTPUT.bestfit and, for a result of `fit`, OUTPUT.covmat, by default in the result's folder."""
    loaded = result if isinstance(result, Result) else load(result)
    return _core.export_montepython(json.dumps(loaded.summary), output or loaded.folder / "montepython")


def read_bestfit(file: FilePath) -> dict[str, float]:
    """Built-in parameters get our names, and the others keep those of the file."""
    names, values = _core.read_bestfit(file)
    return dict(zip(names, values[0].tolist(), strict=True))


def read_covmat(file: FilePath) -> tuple[list[str], NDArray[np.float64]]:
    """The names, as for read_bestfit, and the matrix. Cobaya's and CosmoMC's files are read too."""
    return _core.read_covmat(file)
