"""Python functions as likelihoods."""

import hashlib
import inspect
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosmobelt import _core

type Array = NDArray[np.float64]

DISTANCES = ("H", "D_M")


def fingerprint(value: object) -> object:
    """What stands for a function or an array in a resolved study. The library also records what a function returns."""
    if isinstance(value, np.ndarray | np.generic):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if not callable(value):
        return str(value)
    named = value if inspect.isroutine(value) or inspect.isclass(value) else type(value)
    try:
        source = inspect.getsource(named)
    except (OSError, TypeError):  # typed at a prompt, or compiled
        source = ""
    return f"{named.__qualname__} {hashlib.sha256(source.encode()).hexdigest()}"


def outside_likelihood(
    settings: Mapping[str, Any],
    params: Sequence[_core.OutsideParam],
    spectra: Sequence[str],
    l_max: int,
    z: Array,
    function: Callable[[dict[str, float], dict[str, Array]], ArrayLike],
) -> _core.OutsideLikelihood:
    """`function` is given the parameters, and the spectra and distances, by name. One thread calls it at a time."""
    names = [param.name for param in params]
    ends = np.cumsum([len(names), *[l_max + 1] * len(spectra), len(z)])
    lock = threading.Lock()

    def call(inputs: Array) -> Array:
        values, *curves = np.split(inputs, ends)
        named = dict(zip([*spectra, *DISTANCES], curves, strict=True))
        with lock:
            return np.array(function(dict(zip(names, values.tolist(), strict=True)), named), dtype=float).ravel()

    text = json.dumps(json.loads(json.dumps(settings, default=fingerprint), parse_constant=str))
    return _core.OutsideLikelihood(text, params, spectra, l_max, z, call)


@dataclass(frozen=True, eq=False)
class Function:
    function: Callable[..., ArrayLike]
    _: KW_ONLY
    l_max: int = 0
    z: ArrayLike = ()
    params: Sequence[str] = ()

    def settings(self) -> dict[str, Any]:
        return {"type": "python", "function": self.function, "l_max": self.l_max, "z": np.asarray(self.z, dtype=float)}

    def arguments(self, name: str) -> dict[str, float | None]:
        """Those that the study gives, with their defaults."""
        found: dict[str, float | None] = {}
        for key, argument in inspect.signature(self.function).parameters.items():
            if argument.kind in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
                continue
            if argument.default is argument.empty:
                found[key] = None
            elif _core.own_name(key) or key in (*_core.spectrum_names(), *DISTANCES):
                raise _core.InputError(f"{name}: the study gives {key}; remove its default, or rename the argument")
            elif isinstance(argument.default, float):
                found[key] = argument.default
        return dict.fromkeys(self.params) | found

    def load(self, name: str) -> _core.OutsideLikelihood:
        arguments = self.arguments(name)
        spectra = [key for key in _core.spectrum_names() if key in arguments]
        curves = [key for key in (*spectra, *DISTANCES) if key in arguments]
        z = np.array(self.z, dtype=float).ravel()
        if (len(curves) > len(spectra)) != (len(z) > 0):
            raise _core.InputError(f"{name}: give the redshifts `z` if, and only if, the function takes H or D_M")
        params = [_core.OutsideParam(key, default) for key, default in arguments.items() if key not in curves]

        def call(values: dict[str, float], theory: dict[str, Array]) -> ArrayLike:
            return self.function(**values, **{key: theory[key] for key in curves})

        return outside_likelihood(self.settings(), params, spectra, self.l_max, z, call)


@dataclass(frozen=True, eq=False)
class Chi2(Function):
    """A function that returns -2 ln L, for `evaluate`, `fit` and `profile`.

    Its arguments name what it takes: TT, TE, EE, BB or PP from l = 0 to `l_max`; H or D_M at the redshifts `z`; and
    parameters, cosmological or its own. `params` names further ones, for a function with **keywords.
    """


@dataclass(frozen=True, eq=False)
class Gaussian(Function):
    """A function that predicts `data`, whose covariance is fixed. It is compiled, so every command takes it.

    Its arguments are as for Chi2.
    """

    data: ArrayLike
    covariance: ArrayLike

    def settings(self) -> dict[str, Any]:
        return super().settings() | {
            "data": np.asarray(self.data, dtype=float),
            "covariance": np.asarray(self.covariance, dtype=float),
        }

    def load(self, name: str) -> _core.OutsideLikelihood:
        data, covariance = np.array(self.data, dtype=float, ndmin=1), np.array(self.covariance, dtype=float, ndmin=2)
        if data.ndim != 1 or covariance.ndim != 2 or data.size == 0:
            raise _core.InputError(f"{name}: give the data as a vector, and their covariance as a matrix")
        likelihood = super().load(name)
        likelihood.observe(data, covariance)
        return likelihood
