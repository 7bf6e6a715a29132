"""Scans whose text is the same for prodstream, NumPy, Numba, JAX and PyTorch."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROWS = 25_000
ROOT_TWO_PI = math.sqrt(2 * math.pi)


@dataclasses.dataclass
class Case:
    op: str
    data: dict[str, NDArray[np.float64]]
    grid: dict[str, Any]  #: Its first axis gets as many values as the scan needs.

    def grid_of(self, states: int) -> dict[str, Any]:
        (name, ends), *others = self.grid.items()
        size = math.prod(axis[2] for _, axis in others if isinstance(axis, tuple))
        return {name: (*ends, states // size), **dict(others)}

    def points(self, states: int) -> NDArray[np.float64]:
        """A row for each parameter."""
        grid = self.grid_of(states).values()
        axes = [np.linspace(*axis) if isinstance(axis, tuple) else [axis] for axis in grid]
        return np.array([values.ravel() for values in np.meshgrid(*axes, indexing="ij")], float)


def cases() -> dict[str, Case]:
    random = np.random.default_rng(1)
    waiting = random.normal(np.where(random.random(ROWS) < 0.36, 54.6, 80.1), 5.9)
    rest = 60 - 20 * np.log(1 - 0.95 * random.random(ROWS))
    masses = np.where(random.random(ROWS) < 0.8, random.normal(91, 2, ROWS), rest)
    times, x = np.sort(random.uniform(0, 1000, ROWS)), random.normal(size=ROWS)
    signal = np.sin(2 * times + 0.3) + random.standard_t(4, ROWS)
    counts = random.negative_binomial(2.5, 2.5 / (2.5 + np.exp(1 + 0.3 * x))).astype(float)
    # fmt: off
    return {
        "mixture": Case("product", {"x": waiting}, {
            "weight": (0.3, 0.4), "mu1": (52, 57, 10), "sigma1": 6, "mu2": (78, 82, 10),
            "sigma2": (5, 7, 10)}),
        "crystal_ball": Case("product", {"m": masses}, {
            "share": (0.7, 0.9), "mass": (90.8, 91.2, 10), "width": (1.9, 2.1, 10), "alpha": 1.5,
            "n": 3, "slope": (0.04, 0.06, 10)}),
        "student_sine": Case("log_product", {"t": times, "y": signal}, {
            "height": (0.5, 1.5), "omega": (1.999, 2.001, 10), "phase": (0, 1, 10), "scale": 1,
            "nu": (3, 6, 10)}),
        "negative_binomial": Case("log_product", {"k": counts, "x": x}, {
            "a": (0.9, 1.1), "b": (0.2, 0.4, 50), "r": (2, 3, 20)}),
    }
    # fmt: on


def formulas(xp: Any, gammaln: Any, erf: Any, where: Any) -> dict[str, Callable[..., Any]]:
    """Each takes its columns, and then its parameters."""

    def mixture(x: Any, weight: Any, mu1: Any, sigma1: Any, mu2: Any, sigma2: Any) -> Any:
        first = xp.exp(-0.5 * ((x - mu1) / sigma1) ** 2) / (sigma1 * ROOT_TWO_PI)
        second = xp.exp(-0.5 * ((x - mu2) / sigma2) ** 2) / (sigma2 * ROOT_TWO_PI)
        return weight * first + (1 - weight) * second

    def crystal_ball(
        m: Any, share: Any, mass: Any, width: Any, alpha: Any, n: Any, slope: Any
    ) -> Any:
        z, low, high = (m - mass) / width, (60 - mass) / width, (120 - mass) / width
        a, b = (n / alpha) ** n * xp.exp(-0.5 * alpha**2), n / alpha - alpha
        peak = where(z > -alpha, xp.exp(-0.5 * z**2), a * (b - z) ** -n)
        core = ROOT_TWO_PI / 2 * (erf(high / math.sqrt(2)) + erf(alpha / math.sqrt(2)))
        tail = a * ((b + alpha) ** (1 - n) - (b - low) ** (1 - n)) / (n - 1)
        rest = slope * xp.exp(-slope * m) / (xp.exp(-slope * 60) - xp.exp(-slope * 120))
        return share * peak / (width * (core + tail)) + (1 - share) * rest

    def student_sine(
        t: Any, y: Any, height: Any, omega: Any, phase: Any, scale: Any, nu: Any
    ) -> Any:
        z = (y - height * xp.sin(omega * t + phase)) / scale
        norm = gammaln((nu + 1) / 2) - gammaln(nu / 2) - xp.log(scale * xp.sqrt(nu * math.pi))
        return norm - (nu + 1) / 2 * xp.log1p(z**2 / nu)

    def negative_binomial(k: Any, x: Any, a: Any, b: Any, r: Any) -> Any:
        p = r / (r + xp.exp(a + b * x))
        return gammaln(k + r) - gammaln(r) - gammaln(k + 1) + r * xp.log(p) + k * xp.log1p(-p)

    return {
        each.__name__: each for each in (mixture, crystal_ball, student_sine, negative_binomial)
    }
