"""Spectra, distances and likelihoods for arrays of parameters."""

import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cosmobelt import _core
from cosmobelt.studies import FilePath, Study, prepare

type Array = NDArray[np.float64]


class Model:
    """A study's theory and likelihoods.

    Each method takes every free parameter as a keyword, by name or alias. One derived parameter, such as H0, may take
    the place of another. The values broadcast, and their shape leads that of the results. A point beyond the emulator
    or the study's bounds raises OutsideDomain. Nothing here is checked by CLASS.
    """

    def __init__(self, study: Study, *, data: FilePath | None = None) -> None:
        self._batches = _core.Batches(*prepare(study, {} if data is None else {"data": data}))

    @property
    def standard(self) -> dict[str, float]:
        """Each free parameter, at the allowed value nearest to the Planck 2018 best fit."""
        values = self._batches.values(self._batches.standard())[:, 0]
        named = dict(zip(self._batches.reported_params(), values.tolist(), strict=True))
        return {name: named[name] for name in self._batches.free_params()}

    def _locate(self, params: dict[str, ArrayLike]) -> tuple[Array, tuple[int, ...]]:
        arrays = np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in params.values()))
        y = self._batches.locate([(name, array.flatten()) for name, array in zip(params, arrays, strict=True)])
        return y, arrays[0].shape if arrays else ()

    def chi2_terms(self, /, **params: ArrayLike) -> dict[str, Array]:
        """-2 ln L of each likelihood and auxiliary measurement."""
        y, shape = self._locate(params)
        return by_name(self._batches.terms(), self._batches.chi2(y), shape)

    def chi2(self, /, **params: ArrayLike) -> Array:
        return np.asarray(sum(self.chi2_terms(**params).values()))[()]

    def params(self, /, **params: ArrayLike) -> dict[str, Array]:
        """The study's parameters and every derived one."""
        y, shape = self._locate(params)
        return by_name(self._batches.reported_params(), self._batches.values(y), shape)

    def spectra(self, /, **params: ArrayLike) -> dict[str, Array]:
        """TT, TE, EE and BB as lensed l(l+1) C_l / 2pi in uK^2, and PP as [l(l+1)]^2 C_l^phiphi / 2pi.

        The last index is l, from 0.
        """
        y, shape = self._locate(params)
        return curves_by_name(_core.spectrum_names(), self._batches.spectra(y), shape)

    def distances(self, z: ArrayLike, /, **params: ArrayLike) -> dict[str, Array]:
        """H in km/s/Mpc and the transverse comoving distance D_M in Mpc. The last index is that of the redshifts."""
        y, shape = self._locate(params)
        return curves_by_name(["H", "D_M"], self._batches.distances(y, np.asarray(z, dtype=float).flatten()), shape)


def by_name(names: list[str], rows: Array, shape: tuple[int, ...]) -> dict[str, Array]:
    return {name: row.reshape(shape)[()] for name, row in zip(names, rows, strict=True)}


def curves_by_name(names: list[str], stacked: Array, shape: tuple[int, ...]) -> dict[str, Array]:
    blocks = np.split(stacked, len(names))
    return {name: block.T.reshape(*shape, len(block)) for name, block in zip(names, blocks, strict=True)}


def emulator_model(emulator: FilePath, names: list[str], fixed: dict[str, float]) -> Model:
    """The emulator alone, with LCDM and these parameters free unless they are fixed."""
    free = ["ln_A_s_1e10", "tau_reio", "n_s", "omega_b", "omega_cdm", "theta_s_100", *map(_core.coordinate_name, names)]
    return Model({"theory": {"emulator": os.fspath(emulator)}, "params": dict.fromkeys(free) | fixed})


def spectra(emulator: FilePath = "base", /, **params: ArrayLike) -> dict[str, Array]:
    """Model.spectra for an emulator. Parameters that are not given are those of the Planck 2018 best fit."""
    model = emulator_model(emulator, list(params), {})
    given = set(map(_core.coordinate_name, params))
    return model.spectra(**{name: value for name, value in model.standard.items() if name not in given}, **params)
