"""The science that the samplers share.

Old Faithful's waiting time is a straight line in the length of the eruption before it, with normal
noise. The prior is uniform in a box.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mpi4py import MPI

Array = NDArray[np.float64]

NAMES = ["intercept", "slope", "log_sigma"]
LOW, HIGH = np.array([20.0, 5.0, 1.0]), np.array([50.0, 15.0, 3.0])


class Geyser:
    """One rank's share of the eruptions."""

    def __init__(self, comm: "MPI.Intracomm") -> None:
        table = np.loadtxt(Path(__file__).parent / "data/faithful.csv", delimiter=",", skiprows=1)
        self.length, self.waiting = table[comm.rank :: comm.size].T
        self.width = len(self.waiting)

    def terms(self, points: Array) -> Array:
        """One row of log densities for each point."""
        # A copy, because the last bit of NumPy's exp of a strided view can vary from run to run.
        intercept, slope, log_sigma = points.T.copy()[..., np.newaxis]
        misfit = (self.waiting - intercept - slope * self.length) / np.exp(log_sigma)
        return -0.5 * (misfit**2 + np.log(2 * np.pi)) - log_sigma


def log_prior(points: Array) -> Array:
    inside = ((points >= LOW) & (points <= HIGH)).all(axis=-1)
    return np.where(inside, -np.log(HIGH - LOW).sum(), -np.inf)


def print_posterior(points: Array, weights: Array | None = None) -> None:
    means = np.average(points, axis=0, weights=weights)
    spreads = np.average((points - means) ** 2, axis=0, weights=weights) ** 0.5
    for name, mean, spread in zip(NAMES, means, spreads, strict=True):
        print(f"{name} {mean:.4f} +- {spread:.4f}")
