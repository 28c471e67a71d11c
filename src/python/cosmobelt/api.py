"""The names that `import cosmobelt` gives."""

from cosmobelt._core import InputError, OutsideDomain, version
from cosmobelt.commands import (
    data,
    diagnose,
    evaluate,
    fit,
    forecast,
    merge,
    neyman,
    plot,
    posterior,
    profile,
    significance,
    train,
    verify,
)
from cosmobelt.files import Conversion, convert, export, read_bestfit, read_covmat
from cosmobelt.functions import Chi2, Gaussian
from cosmobelt.model import Model, spectra
from cosmobelt.results import DoNotQuote, Piece, Result, TrainedEmulator, load

__version__ = version()
__all__ = [
    "Chi2",
    "Conversion",
    "DoNotQuote",
    "Gaussian",
    "InputError",
    "Model",
    "OutsideDomain",
    "Piece",
    "Result",
    "TrainedEmulator",
    "__version__",
    "convert",
    "data",
    "diagnose",
    "evaluate",
    "export",
    "fit",
    "forecast",
    "load",
    "merge",
    "neyman",
    "plot",
    "posterior",
    "profile",
    "read_bestfit",
    "read_covmat",
    "significance",
    "spectra",
    "train",
    "verify",
]
