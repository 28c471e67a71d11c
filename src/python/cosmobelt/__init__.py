"""Frequentist confidence intervals for cosmology, checked by toys and by CLASS."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cosmobelt.api import *  # noqa: F403
else:
    # Loaded on first use: the program draws its figures with cosmobelt.plots, which needs no extension module.
    def __getattr__(name: str) -> object:
        api = (
            None if name.startswith("_") and name not in ("__all__", "__version__") else import_module(".api", __name__)
        )
        if api is None or (name != "__all__" and name not in api.__all__):
            raise AttributeError(f"module 'cosmobelt' has no attribute {name!r}")
        globals()[name] = getattr(api, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")
