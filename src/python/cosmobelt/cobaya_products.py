"""Our spectra and distances in the forms that Cobaya's likelihoods ask for."""

from typing import Any

import numpy as np
from cobaya.theory import Theory
from numpy.typing import ArrayLike, NDArray

from cosmobelt import _core

type Array = NDArray[np.float64]

LIGHT_KM_PER_SECOND = 299792.458
T_CMB = 2.7255e6  # uK
CL_UNITS = {"FIRASmuK2": 1, "muK2": 1, "FIRASK2": 1e-12, "K2": 1e-12, "1": T_CMB**-2}
HUBBLE_UNITS = {"km/s/Mpc": 1, "1/Mpc": 1 / LIGHT_KM_PER_SECOND}
ODD_SPECTRA = ("tb", "eb")  # zero, by parity


class Products(Theory):  # type: ignore[misc]
    """A subclass's `calculate` puts the spectra, and H and D_M at `redshifts`, in state["curves"]."""

    def initialize(self) -> None:
        self.spectra: list[str] = []
        self.l_max = 0
        self.redshifts: Array = np.empty(0)
        self.wanted_params: set[str] = set()

    def must_provide(self, **requirements: dict[str, Any]) -> None:
        super().must_provide(**requirements)
        for product, options in requirements.items():
            if product == "Cl":
                names = {name.upper() for name in options if name.lower() not in ODD_SPECTRA} | set(self.spectra)
                self.spectra = [name for name in _core.spectrum_names() if name in names]
                if missing := names - set(self.spectra):
                    raise _core.InputError(f"a likelihood needs the spectrum {min(missing)}, which is not emulated")
                self.l_max = int(max([self.l_max, *options.values()]))
            elif product in ("Hubble", "angular_diameter_distance"):
                self.redshifts = np.union1d(self.redshifts, options["z"])
            else:
                self.wanted_params.add(product)

    def get_Cl(self, ell_factor: bool = False, units: str = "FIRASmuK2") -> dict[str, NDArray[Any]]:
        ell = np.arange(self.l_max + 1)
        pairs = np.maximum(ell * (ell + 1.0), 1)
        spectra = {"ell": ell} | {name: np.zeros(len(ell)) for name in ODD_SPECTRA}
        for name in self.spectra:
            values = self.current_state["curves"][name][: len(ell)] * (1 if name == "PP" else CL_UNITS[units])
            spectra[name.lower()] = values if ell_factor else 2 * np.pi * values / pairs ** (2 if name == "PP" else 1)
        return spectra

    def _at(self, name: str, z: ArrayLike) -> Array:
        wanted = np.atleast_1d(np.asarray(z, dtype=float))
        index = np.minimum(np.searchsorted(self.redshifts, wanted * (1 - 1e-12)), len(self.redshifts) - 1)
        if len(self.redshifts) == 0 or (abs(self.redshifts[index] - wanted) > 1e-12 * wanted).any():
            raise _core.InputError(f"a likelihood reads {name} at redshifts that its requirements do not list")
        return np.asarray(self.current_state["curves"][name][index])

    def get_Hubble(self, z: ArrayLike, units: str = "km/s/Mpc") -> Array:
        return self._at("H", z) * HUBBLE_UNITS[units]

    def get_angular_diameter_distance(self, z: ArrayLike) -> Array:
        return np.asarray(self._at("D_M", z) / np.add(z, 1))
