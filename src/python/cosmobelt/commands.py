"""The program's commands. Each takes its options as keywords, and raises DoNotQuote where the program exits with 3."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Unpack

from cosmobelt import _core
from cosmobelt.results import Result, TrainedEmulator, quotable
from cosmobelt.studies import FilePath, Options, ShardOptions, Study, ToyOptions, as_yaml, core_options, prepare


def run(command: str, study: Study, options: Mapping[str, Any]) -> Result:
    return quotable(Result(json.loads(_core.run(command, *prepare(study, options)))))


def evaluate(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """chi2, in total and by term, and the spectra, at the point that the study fixes."""
    return run("evaluate", study, options)


def fit(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """The best fit, Hessian errors, and goodness of fit from toys."""
    return run("fit", study, options)


def profile(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """The profile likelihood in one or two parameters, with the intervals or regions that need no toys."""
    return run("profile", study, options)


def neyman(study: Study, **options: Unpack[ShardOptions]) -> Result:
    """The profile, and the full Neyman construction with toys. `shard=(i, n)` runs one share of them."""
    return run("neyman", study, options)


def diagnose(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """May Wilks's theorem be used? Toys at the true points against the formulae."""
    return run("diagnose", study, options)


def significance(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """The p-value of the null point, by plain and importance-sampled toys."""
    return run("significance", study, options)


def forecast(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """Fisher, Asimov and toy expectations at the true point."""
    return run("forecast", study, options)


def posterior(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """Credible intervals beside the confidence intervals, and chains for GetDist."""
    return run("posterior", study, options)


def verify(study: Study, **options: Unpack[ToyOptions]) -> Result:
    """The answer beside exact CLASS's, and the time of both."""
    return run("verify", study, options)


def merge(*folders: FilePath, **options: Unpack[Options]) -> Result:
    """Joins the shards of a `neyman` study."""
    _, prepared = prepare(Path(*folders[:1], "study.yaml"), options)
    return quotable(Result(json.loads(_core.merge(folders, prepared))))


def train(
    recipe: Study, *, t_error: float | None = None, l_max: int | None = None, **options: Unpack[Options]
) -> TrainedEmulator:
    """Makes an emulator from a recipe, or refines a study's emulator for it.

    The emulator's card refers to the file, so a dict is first saved in the working directory as train-HASH.yaml.
    """
    if isinstance(recipe, Mapping):
        text = as_yaml(recipe).encode()
        recipe = Path(f"train-{hashlib.sha256(text).hexdigest()[:8]}.yaml")
        recipe.write_bytes(text)
    card, table, folder = _core.train(recipe, core_options(options), t_error, l_max)
    return quotable(TrainedEmulator(json.loads(card), Path(folder), table))


def plot(*folders: FilePath, output: FilePath = "results/comparison") -> list[Path]:
    """Saves each folder's figures in it and, for several, a comparison in `output`. Returns the files."""
    from cosmobelt import plots  # matplotlib is slow to import

    for folder in folders:
        _core.read_summary(folder)
    return plots.plot([Path(folder) for folder in folders], Path(output))


def data(action: Literal["list", "fetch", "verify"], *sets: str, data: FilePath | None = None) -> dict[str, str]:
    """Each released set's state: ok, absent, incomplete, changed or substituted; empty without a data directory."""
    return _core.data_sets(action, sets, core_options({} if data is None else {"data": data}))
