"""The likelihoods that python_fits.py times, for NumPy, JAX and PyTorch alike."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]
LOW, HIGH = 60.0, 120.0
START = {"share": 0.5, "mass": 90.0, "width": 2.5, "alpha": 1.3, "power": 2.5, "slope": 0.04}
BOUNDS = {
    "share": (0, 1),
    "width": (0.1, None),
    "alpha": (0.1, 5),
    "power": (1.01, 50),
    "slope": (1e-4, None),
}
TRUTH = np.array([0.8, 91, 2, 1.5, 3, 0.05])


def crystal_ball(xp: Any, z: Any, alpha: Any, power: Any) -> Any:
    # The inner choice keeps NaN out of the peers' gradients.
    base = 1 - alpha / power * (alpha + xp.where(z < -alpha, z, -alpha))
    return xp.where(z < -alpha, xp.exp(-0.5 * alpha**2) * base**-power, xp.exp(-0.5 * z**2))


def peak(xp: Any, erf: Any, m: Any, *point: Any) -> Any:
    """A Crystal Ball peak on an exponential, normalised in closed form."""
    share, mass, width, alpha, power, slope = point
    lowest = 1 - alpha / power * (alpha + (LOW - mass) / width)
    tail = xp.exp(-0.5 * alpha**2) * power / alpha / (power - 1) * (1 - lowest ** (1 - power))
    core = erf((HIGH - mass) / width / math.sqrt(2)) + erf(alpha / math.sqrt(2))
    signal = share / (width * (tail + math.sqrt(math.pi / 2) * core))
    rest = (1 - share) * slope / (xp.exp(-slope * LOW) - xp.exp(-slope * HIGH))
    return signal * crystal_ball(xp, (m - mass) / width, alpha, power) + rest * xp.exp(-slope * m)


def logistic(xp: Any, data: Any, beta: Any) -> Any:
    """Each row's logarithm."""
    predictor = data["X"] @ beta
    return data["y"] * predictor - xp.log1p(xp.exp(predictor))


@dataclasses.dataclass(frozen=True)
class Problem:
    name: str
    data: dict[str, Array]
    point: Array
    #: ln L, from a library like NumPy, its erf, the point and the data.
    log_likelihood: Callable[[Any, Any, Any, Any], Any]


def masses(count: int) -> Array:
    rng = np.random.default_rng(1)
    share, mass, width, alpha, power, slope = TRUTH
    places = np.linspace(LOW, HIGH, 1 << 17)
    signal = stats.crystalball.cdf(places, alpha, power, mass, width)
    signal = (signal - signal[0]) / (signal[-1] - signal[0])
    rest = np.expm1(-slope * (places - LOW)) / np.expm1(-slope * (HIGH - LOW))
    return np.interp(rng.random(count), share * signal + (1 - share) * rest, places)


def peak_problem(rows: int) -> Problem:
    def log_likelihood(xp: Any, erf: Any, point: Any, data: Any) -> Any:
        return xp.log(peak(xp, erf, data["m"], *(point[index] for index in range(6)))).sum()

    return Problem("peak", {"m": masses(rows)}, TRUTH, log_likelihood)


def logistic_problem(rows: int, covariates: int = 20) -> Problem:
    rng = np.random.default_rng(1)
    matrix, beta = rng.random((rows, covariates)), np.linspace(-1, 1, covariates)
    matrix -= 0.5
    responses = 1.0 * (rng.logistic(size=rows) < matrix @ beta)

    def log_likelihood(xp: Any, _erf: Any, point: Any, data: Any) -> Any:
        return logistic(xp, data, point).sum()

    return Problem("logistic", {"X": matrix, "y": responses}, beta, log_likelihood)
