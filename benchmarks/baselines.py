"""What a user can assemble without cosmobelt's kernels.

The job is LCDM on plik_lite TTTEEE with tau and A_planck fixed; each mock is fitted with one parameter fixed and with
it free. A is Capse with Gauss-Newton in JAX, B that fitter on cosmobelt's compiled network, and C Capse with iminuit.
"""

import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from iminuit import Minuit
from threadpoolctl import threadpool_limits

import capse
from jax_toys import SECONDS, Rate, time_jax
from plik_lite import Array


def baseline_a(weights: Path, data: Path) -> Rate:
    return time_jax(capse.build_model(weights, data, jnp), capse.H0, (256, 1024, 4096))


def baseline_c(weights: Path, data: Path, cores: int) -> Rate:
    """On one core, times `cores`."""
    model = capse.build_model(weights, data, np)
    generator = np.random.default_rng(0)

    def chi2(mock: Array, steps: Array) -> float:
        return float(np.sum((mock - model(steps)) ** 2))

    values = []
    start = time.perf_counter()
    with threadpool_limits(1):
        while time.perf_counter() - start < 4 * SECONDS:
            fit = Minuit(partial(chi2, generator.standard_normal(model(np.zeros(5)).size)), np.zeros(5))
            fit.strategy, fit.errors = 0, 1
            fit.fixed[capse.H0] = True
            conditional = fit.migrad().fval
            fit.fixed[capse.H0] = False
            values.append(conditional - fit.migrad().fval)
    return Rate(cores * len(values) / (time.perf_counter() - start), float(np.mean(values)), "Migrad at strategy 0")


def peak_flops() -> float:
    """The best rate of a large matrix product in single precision, in JAX or in NumPy."""
    matrix = np.ones((2048, 2048), np.float32)
    times = []
    for operand in (matrix, jnp.asarray(matrix)) * 6:
        start = time.perf_counter()
        jax.block_until_ready(operand @ operand)  # type: ignore[no-untyped-call]
        times.append(time.perf_counter() - start)
    return 2 * 2048**3 / min(times)
