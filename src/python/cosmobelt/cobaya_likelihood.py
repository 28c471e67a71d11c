"""One of Cobaya's likelihoods as a term of a study."""

import inspect
import itertools
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cobaya.input import update_info
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.parameterization import is_fixed_or_function_param
from cobaya.tools import get_external_function

from cosmobelt import _core
from cosmobelt.cobaya_products import Array, Products
from cosmobelt.functions import outside_likelihood

ANYWHERE = {"prior": {"min": -1e300, "max": 1e300}}
SERIAL = "cosmobelt_call"  # Cobaya wants a theory to have a parameter, and caches by it


class Supplied(Products):
    """Hands the likelihood what the study's theory gave."""

    names: tuple[str, ...] = ()

    def get_can_support_params(self) -> list[str]:
        return [SERIAL]

    def get_can_provide_params(self) -> tuple[str, ...]:
        return self.names

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **params: float) -> None:
        state["derived"], state["curves"] = self.given


def model_info(name: str, block: Mapping[str, Any], folder: Path, data: Path | None) -> dict[str, Any]:
    options = {key: value for key, value in block.items() if key.lower() != "type"}
    for key in {"path", "python_path"} & options.keys():
        options[key] = options[key] and str((folder / options[key]).resolve())
    info = {key: options.pop(key) for key in ("params", "prior", "theory") if key in options}
    if data is not None and data.name == "data":
        info["packages_path"] = str(data.absolute().parent)
    return info | {"likelihood": {name: options}, "stop_at_error": True, "debug": logging.WARNING}


def arguments_of(external: object) -> list[str]:
    """Those that Cobaya takes from the parameters, if the likelihood is a function."""
    function = get_external_function(external) if isinstance(external, str) else external
    if not inspect.isroutine(function):
        return []
    return [key for key in inspect.signature(function).parameters if not key.startswith("_")]


def usual_param(name: str, prior: Any, reference: Any) -> _core.OutsideParam:  # noqa: ANN401
    """A normal prior is a measurement, and the ends of any other are bounds."""
    lower, upper = prior.support()
    start = reference.median() if hasattr(reference, "median") else reference
    measured = (prior.mean(), prior.std()) if prior.dist.name == "norm" else None
    return _core.OutsideParam(name, None, lower, upper, measured, None if math.isnan(start) else start)


def load(
    name: str, block: Mapping[str, Any], folder: Path, data: Path | None, study_params: list[str]
) -> _core.OutsideLikelihood:
    """Paths start at `folder`. The likelihood may require any of `study_params`, as of a theory."""
    info = model_info(name, block, folder, data)
    try:
        declared = update_info(info).get("params", {})
        # Cobaya is told that its constants vary, so that the study can move them.
        constants = {
            key: float(entry["value"])
            for key, entry in declared.items()
            if is_fixed_or_function_param(entry) and isinstance(entry["value"], int | float)
        }
        undeclared = [key for key in arguments_of(block.get("external")) if key not in declared]
        info["params"] = info.get("params", {}) | dict.fromkeys([*constants, *undeclared, SERIAL], ANYWHERE)
        names = tuple(
            key for key in {*_core.cosmological_names(), *study_params} if key not in {*declared, *undeclared}
        )
        info["theory"] = info.get("theory", {}) | {"cosmobelt": {"external": Supplied, "names": names}}
        model = get_model(info)
    except LoggedError as error:
        raise _core.InputError(f"{name}: Cobaya cannot set it up: {error}") from error

    theory = model.theory["cosmobelt"]
    priors = dict(zip(model.prior.params, model.prior.pdf, strict=True))
    params = [
        _core.OutsideParam(key, constants.get(key))
        if key in {*constants, *undeclared}
        else usual_param(key, prior, reference)
        for (key, prior), reference in zip(priors.items(), model.prior.ref_pdf, strict=True)
        if key != SERIAL
    ] + [_core.OutsideParam(key) for key in sorted(theory.wanted_params)]
    shaped = {key: prior for key, prior in priors.items() if prior.dist.name not in ("uniform", "norm")}
    serials = itertools.count()

    def chi2(values: dict[str, float], curves: dict[str, Array]) -> float:
        theory.given = {key: values[key] for key in theory.wanted_params}, curves
        sampled = {key: next(serials) if key == SERIAL else values[key] for key in priors}
        total = model.loglike(sampled, return_derived=False, cached=False)
        if model.prior.external:
            total += sum(model.prior.logps_external(model.parameterization.to_input(sampled)))
        return -2 * float(total + sum(prior.logpdf(values[key]) for key, prior in shaped.items()))

    settings = (
        {"type": "cobaya"}
        | info["likelihood"][name]
        | {key: block[key] for key in ("params", "prior", "theory") if key in block}
    )
    return outside_likelihood(settings, params, theory.spectra, theory.l_max, theory.redshifts, chi2)
