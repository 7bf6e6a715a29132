"""Times a mass peak's fit beside iminuit on numba-stats, and its gradient beside jax.jit."""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

import prodstream

Array = NDArray[np.float64]
LOW, HIGH = 60.0, 120.0
START = {"share": 0.5, "mass": 90.0, "width": 3.0, "slope": 0.03}
BOUNDS = {"share": (0, 1), "width": (0.01, None), "slope": (1e-4, None)}


def density(xp: Any, ndtr: Any, m: Any, share: Any, mass: Any, width: Any, slope: Any) -> Any:
    area = (
        width * math.sqrt(2 * math.pi) * (ndtr((HIGH - mass) / width) - ndtr((LOW - mass) / width))
    )
    rest = (1 - share) * slope / (xp.exp(-slope * LOW) - xp.exp(-slope * HIGH))
    return share / area * xp.exp(-0.5 * ((m - mass) / width) ** 2) + rest * xp.exp(-slope * m)


def milliseconds(call: Callable[[], Any]) -> float:
    """The median, after a first call that may compile."""
    call()
    times: list[float] = []
    while sum(times) < 0.4:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def ours(masses: Array, device: str) -> str:
    def formula(m: Any, share: Any, mass: Any, width: Any, slope: Any) -> Any:
        return density(np, special.ndtr, m, share, mass, width, slope)

    like = prodstream.Likelihood(formula, masses, start=START, bounds=BOUNDS, device=device)
    fit = like.fit()
    gradient = milliseconds(lambda: like.value_and_gradient(fit.point))
    whole = milliseconds(like.fit)
    return f"fit {whole:.3f} ms, gradient {gradient:.3f} ms, mass {fit.values['mass']:.4f}"


def minuit(masses: Array) -> str:
    import numba
    from iminuit import Minuit
    from numba_stats import truncexpon, truncnorm

    @numba.njit(parallel=True, fastmath=True)  # type: ignore[misc]
    def cost(m: Array, share: float, mass: float, width: float, slope: float) -> Any:
        signal = truncnorm.pdf(m, LOW, HIGH, mass, width)
        rest = truncexpon.pdf(m, LOW, HIGH, 0.0, 1 / slope)
        return -2 * np.sum(np.log(share * signal + (1 - share) * rest))

    def fit() -> Any:
        search = Minuit(lambda *point: cost(masses, *point), *START.values(), name=list(START))
        for name, bounds in BOUNDS.items():
            search.limits[name] = bounds
        return search.migrad().hesse()

    found = []
    whole = milliseconds(lambda: found.append(fit()))
    return f"fit {whole:.3f} ms, mass {found[0].values['mass']:.4f}"


def jitted(masses: Array, device: str) -> str:
    import jax

    jax.config.update("jax_enable_x64", True)

    def log_likelihood(point: Any, m: Any) -> Any:
        return jax.numpy.log(density(jax.numpy, jax.scipy.special.ndtr, m, *point)).sum()

    call = jax.jit(jax.value_and_grad(log_likelihood))
    data, point = jax.device_put(masses, jax.devices(device)[0]), np.array([0.3, 91, 2, 0.05])
    return f"gradient {milliseconds(lambda: list(map(np.asarray, call(point, data)))):.3f} ms"


def main() -> None:
    methods: dict[str, Callable[[Array], str]] = {
        "prodstream-cpu": lambda masses: ours(masses, "cpu"),
        "prodstream-gpu": lambda masses: ours(masses, "gpu"),
        "jax-cpu": lambda masses: jitted(masses, "cpu"),
        "jax-gpu": lambda masses: jitted(masses, "gpu"),
        "iminuit": minuit,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="+", choices=list(methods))
    parser.add_argument("--events", nargs="+", type=float, default=[1e4, 1e5, 1e6, 1e7])
    options = parser.parse_args()
    for count in map(int, options.events):
        rng = np.random.default_rng(1)
        rest = LOW - np.log1p(rng.random(count) * np.expm1(-0.05 * (HIGH - LOW))) / 0.05
        masses = np.where(rng.random(count) < 0.3, rng.normal(91, 2, count), rest)
        for method in options.methods:
            print(f"{count} events, {method}: {methods[method](masses)}", flush=True)


if __name__ == "__main__":
    main()
