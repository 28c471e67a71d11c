"""A study and its options, as the library takes them."""

import json
import os
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, TypedDict, cast

import numpy as np

from cosmobelt import _core
from cosmobelt.functions import Function

type FilePath = str | os.PathLike[str]
type Study = FilePath | Mapping[str, Any]


class Options(TypedDict, total=False):
    """The program's options."""

    output: FilePath
    data: FilePath
    device: Literal["auto", "cpu", "cuda"]
    threads: int
    functions: Mapping[str, Function]  # for the likelihoods of a study file whose `type` is `python`


class ToyOptions(Options, total=False):
    toys: float
    seed: int
    minimizer: Literal["lm", "anneal"]


class ShardOptions(ToyOptions, total=False):
    shard: tuple[int, int]


def data_folder(options: Mapping[str, Any]) -> FilePath | None:
    return options.get("data") or os.environ.get("COSMOBELT_DATA")


def core_options(options: Mapping[str, Any]) -> _core.Options:
    for name in options.keys() - ShardOptions.__optional_keys__:
        raise TypeError(f"{name!r} is no option; choose from {', '.join(ShardOptions.__annotations__)}")
    own = {name: value for name, value in options.items() if name not in ("data", "functions")}
    return _core.Options(data=data_folder(options), **own)


def plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if callable(value):
        raise _core.InputError("say what a function returns: wrap it in cosmobelt.Chi2 or cosmobelt.Gaussian")
    raise _core.InputError(f"a study holds numbers, text, lists and dicts, not {value!r:.60}")


def as_yaml(study: Mapping[str, Any]) -> str:
    return json.dumps(study, default=plain, ensure_ascii=False)


def block(mapping: object, key: str) -> Any:  # noqa: ANN401
    """Keys may be in any letter case. Whatever is malformed is left for the library to refuse."""
    entries = mapping.items() if isinstance(mapping, Mapping) else ()
    return next((value for name, value in entries if str(name).lower() == key.lower() and value is not None), {})


def is_cobayas(entry: object) -> bool:
    return str(block(entry, "type")).lower() == "cobaya"


def supply(study: Study, options: Mapping[str, Any], name: str) -> _core.OutsideLikelihood:
    """The likelihood of this name, whose `type` is `python` or `cobaya`."""
    if name in options.get("functions", {}):
        return cast(Function, options["functions"][name]).load(name)
    content = study
    if not isinstance(study, Mapping):
        if find_spec("cobaya") is None:
            raise _core.InputError(
                f"{name}: pass a Python function in `functions`, or install Cobaya for one of its own"
            )
        from cobaya.yaml import yaml_load_file

        content = yaml_load_file(os.fspath(study))
    entry = block(block(content, "likelihood"), name)
    if isinstance(entry, Function):
        return entry.load(name)
    if not is_cobayas(entry):
        raise _core.InputError(f"{name}: is a Python function; pass it as functions={{{name!r}: cosmobelt.Chi2(...)}}")
    from cosmobelt import cobaya_likelihood  # Cobaya is optional

    folder = Path() if isinstance(study, Mapping) else Path(study).parent
    data = data_folder(options)
    return cobaya_likelihood.load(name, entry, folder, Path(data) if data else None, list(block(content, "params")))


def stand_in(entry: object) -> object:
    """The library asks for an outside likelihood by name, so it needs only the type."""
    return {"type": "python"} if isinstance(entry, Function) else {"type": "cobaya"} if is_cobayas(entry) else entry


def prepare(study: Study, options: Mapping[str, Any]) -> tuple[FilePath, _core.Options]:
    """The paths in a dict are relative to the working directory."""
    prepared = core_options(options)
    _core.supply_outside(prepared, partial(supply, study, options))
    if not isinstance(study, Mapping):
        return study, prepared
    plain_study = dict(study)
    for key, entries in study.items():
        if str(key).lower() == "likelihood" and isinstance(entries, Mapping):
            plain_study[key] = {name: stand_in(entry) for name, entry in entries.items()}
    prepared.study_text = as_yaml(plain_study)
    return "study", prepared
