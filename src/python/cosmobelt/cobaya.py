"""The emulators as a Cobaya theory."""

import math
from typing import Any

from cosmobelt import _core
from cosmobelt.cobaya_products import Products
from cosmobelt.model import emulator_model

AMPLITUDES = ("As", "A_s")


def as_ours(params: dict[str, float]) -> dict[str, float]:
    if len({"ln_A_s_1e10" if name in AMPLITUDES else _core.own_name(name) or name for name in params}) < len(params):
        raise _core.InputError(f"two of {', '.join(params)} are one parameter; give one of them `drop: true`")
    return dict(
        ("ln_A_s_1e10", math.log(1e10 * value)) if name in AMPLITUDES else (_core.own_name(name) or name, value)
        for name, value in params.items()
    )


class Emulator(Products):
    """Gives Cl, Hubble, angular_diameter_distance and the derived parameters. CLASS checks none of them."""

    emulator: str = "base"
    stop_at_error: bool = True
    speed: float = 300

    def get_version(self) -> str:
        return _core.version()

    def get_allow_agnostic(self) -> bool:
        return True  # so that a parameter which we lack is refused, and not ignored

    def get_can_support_params(self) -> list[str]:
        return [*_core.cosmological_names(), *AMPLITUDES]

    def get_can_provide_params(self) -> list[str]:
        return _core.cosmological_names()

    def initialize_with_provider(self, provider: Any) -> None:  # noqa: ANN401
        super().initialize_with_provider(provider)
        constants = provider.model.parameterization.constant_params()
        fixed = as_ours({name: constants[name] for name in self.input_params if name in constants})
        self._varied = [name for name in as_ours(dict.fromkeys(self.input_params, 1.0)) if name not in fixed]
        self._model = emulator_model(self.emulator, self._varied, fixed)
        self._rejected = 0
        standard = self._model.standard
        for name in standard.keys() - set(map(_core.coordinate_name, self._varied)):
            raise _core.InputError(f"the emulator needs {name}; sample it or fix it")
        known = self._model.params(**standard)
        self._outputs = {name: _core.own_name(name) for name in (*self.output_params, *self.wanted_params)}
        for name in [name for name, own in self._outputs.items() if own not in known]:
            raise _core.InputError(f"the emulator does not derive {name}; remove it, or choose from {', '.join(known)}")
        if self.l_max > (highest := len(self._model.spectra(**standard)["TT"]) - 1):
            raise _core.InputError(f"a likelihood needs l = {self.l_max}, but the emulator stops at {highest}")

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **params: float) -> bool:
        ours = as_ours(params)
        point = {name: ours[name] for name in self._varied}
        try:
            derived = self._model.params(**point)
        except _core.OutsideDomain as error:
            self._rejected += 1
            if math.log10(self._rejected).is_integer():
                self.log.warning("%d point(s) rejected, which cuts the prior. The last is %s", self._rejected, error)
            return False
        state["derived"] = {name: float(derived[own]) for name, own in self._outputs.items()}
        state["curves"] = self._model.spectra(**point) if self.spectra else {}
        if len(self.redshifts) > 0:
            state["curves"] |= self._model.distances(self.redshifts, **point)
        return True
