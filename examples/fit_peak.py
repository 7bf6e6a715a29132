"""Fits a peak on a falling background, and profiles its mass and width.

python fit_peak.py && python -m prodstream plot profile.h5
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import prodstream

TRUTH = {"share": 0.3, "mass": 91, "width": 2, "slope": 0.05}
BOUNDS = {"share": (0, 1), "width": (0, None)}


def peak(m: Any, share: Any, mass: Any, width: Any, slope: Any) -> Any:
    def signal(m: Any) -> Any:
        return np.exp(-0.5 * ((m - mass) / width) ** 2)

    def background(m: Any) -> Any:
        return np.exp(-slope * m)

    s = signal(m) / prodstream.integral(signal, 60, 120)
    b = background(m) / prodstream.integral(background, 60, 120)
    return share * s + (1 - share) * b


def simulate(rng: np.random.Generator) -> NDArray[np.float64]:
    """5,000 masses between 60 and 120."""
    share, mass, width, slope = TRUTH.values()
    background = 60 + rng.exponential(1 / slope, 5000) % 60
    return np.where(rng.random(5000) < share, rng.normal(mass, width, 5000), background)


if __name__ == "__main__":
    masses = simulate(np.random.default_rng(1))
    start = {"share": 0.5, "mass": 88, "width": 4, "slope": 0.02}
    like = prodstream.Likelihood(peak, data=masses, start=start, bounds=BOUNDS)
    fit = like.fit()
    print(fit)

    low, high = fit.interval("width", level=0.95)
    print(f"width: {low:.4f} to {high:.4f}")

    grid = {"mass": (90.7, 91.35, 27), "width": (1.85, 2.4, 23)}
    like.profile(grid, output="profile.h5", overwrite=True)
