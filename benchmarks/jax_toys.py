"""Toys by Gauss-Newton in JAX, on its default device. As a program, it times baseline B for a compiled.cbor."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cbor2
import jax
import jax.numpy as jnp
import numpy as np

Model = Callable[[jax.Array], jax.Array]
SECONDS = 1.5  # for each variant

# kernel::Model, of kernels/views.hpp.
OUTPUT = np.dtype([("linear", "f4", 16), ("weight", "f4", 64), ("bias", "f4"), ("padding", "f4", 3)])
COMPILED = np.dtype(
    [
        *((name, "i4") for name in ("params", "hidden", "rows", "scales", "pivot", "is_sky")),
        ("flat_valley", "f4"),
        ("padding", "f4"),
        ("hidden_bias", "f4", 64),
        ("hidden_weight", "f4", (64, 16)),
        ("log_scale", "f4", (4, 16)),
        ("scale_of", "i4", 60),
        ("centre", "f4", 60),
        ("outputs", OUTPUT, 61),
    ]
)


@dataclass
class Rate:
    toys_per_second: float
    mean_t: float  # 1 for a fitter that works
    variant: str


def compiled_model(file: Path) -> tuple[Model, int]:
    """The network of a compiled.cbor, and the coordinate to fix. That stands in for h, which makes the job easier."""
    (view,) = np.frombuffer(cbor2.loads(cbor2.loads(file.read_bytes())["body"])["model"], COMPILED)
    params, hidden, rows = (slice(view[name]) for name in ("params", "hidden", "rows"))
    outputs = view["outputs"][rows]

    def model(y: jax.Array) -> jax.Array:
        a = view["hidden_weight"][hidden, params] @ y + view["hidden_bias"][hidden]
        units = a * jax.lax.rsqrt(1 + a * a)
        plain = outputs["bias"] + outputs["linear"][:, params] @ y + outputs["weight"][:, hidden] @ units
        return jnp.asarray(plain + jnp.expm1(view["log_scale"][0, params] @ y) * (plain + view["centre"][rows]))

    return model, int(view["pivot"])


def unrolled_solve(matrix: jax.Array, vector: jax.Array) -> jax.Array:
    """Gauss-Jordan elimination, which XLA vectorises across a batch where LAPACK takes one matrix at a time."""
    rows = [[*matrix[i], vector[i]] for i in range(len(vector))]
    for i in range(len(rows)):
        pivot = [entry / rows[i][i] for entry in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return jnp.stack([row[-1] for row in rows])


def build_toys(model: Model, fixed: int, batch: int, solve: Callable[[jax.Array, jax.Array], jax.Array]) -> Model:
    """A compiled function from a random key to the t of `batch` toys."""

    def fit(mock: jax.Array, start: jax.Array, free: list[int], steps: int) -> tuple[jax.Array, jax.Array]:
        directions = jnp.eye(5)[np.array(free)]
        for _ in range(steps):
            prediction, linear = jax.linearize(model, start)
            tangents = jax.vmap(linear)(directions)
            force = tangents @ (mock - prediction)
            step = solve(tangents @ tangents.T, force)
            chi2 = jnp.sum((mock - prediction) ** 2) - force @ step  # spares a last evaluation
            start = start + step @ directions
        return start, chi2

    def toy(mock: jax.Array) -> jax.Array:
        conditional, fixed_chi2 = fit(mock, jnp.zeros(5), [p for p in range(5) if p != fixed], 2)
        return fixed_chi2 - fit(mock, conditional, list(range(5)), 3)[1]

    mean = model(jnp.zeros(5))
    return jax.jit(lambda key: jax.vmap(toy)(mean + jax.random.normal(key, (batch, mean.size))))


def time_jax(model: Model, fixed: int, batches: tuple[int, ...]) -> Rate:
    """The rate with the best batch size and solver, compilation not counted."""
    rates = []
    for batch in batches:
        for name, solve in (("LAPACK", jnp.linalg.solve), ("unrolled", unrolled_solve)):
            toys = build_toys(model, fixed, batch, solve)
            keys = list(jax.random.split(jax.random.key(0), 2000))
            toys(keys[0]).block_until_ready()
            done, start = 0, time.perf_counter()
            while time.perf_counter() - start < SECONDS and done < len(keys):
                t = toys(keys[done]).block_until_ready()
                done += 1
            rate = batch * done / (time.perf_counter() - start)
            rates.append(Rate(rate, float(t.mean()), f"batches of {batch}, {name} solver"))
    return max(rates, key=lambda rate: rate.toys_per_second)


def baseline_b(compiled: Path) -> Rate:
    batches = (2**10, 2**12, 2**14) if jax.default_backend() == "cpu" else (2**17, 2**20)
    return time_jax(*compiled_model(compiled), batches)


if __name__ == "__main__":
    print(f"Baseline B on {jax.devices()[0].device_kind}: {baseline_b(Path(sys.argv[1]))}")
