"""Searches noisy, unevenly timed measurements for a period, with a formula of several outputs.

python period_search.py periods.h5
"""

import sys
from typing import Any

import numpy as np

import prodstream

random = np.random.default_rng(3)
times = 1.7e9 + np.sort(random.uniform(0, 90 * 86400, 2000))  # Seconds since 1970.
flux = 0.4 * np.sin(2 * np.pi * times / 19_000 + 1) + random.normal(size=len(times))


@prodstream.formula
def projections(data: Any, frequency: Any) -> dict[str, Any]:
    angle = 2 * np.pi * frequency * data["time"]
    cosine, sine = np.cos(angle), np.sin(angle)
    y = data["flux"]
    return {"yc": y * cosine, "ys": y * sine, "cc": cosine**2, "cs": cosine * sine}


prodstream.run_model(
    projections,
    data={"time": times, "flux": flux - flux.mean()},
    grid={"frequency": (1e-6, 2e-4, 20_000)},
    op="sum",
    output=sys.argv[1],
)

# How much the best sinusoid of each frequency lowers the sum of squares.
scan = prodstream.load(sys.argv[1])
yc, ys, cc, cs = (scan.outputs[name].value for name in ("yc", "ys", "cc", "cs"))
ss = len(times) - cc
gain = (ss * yc**2 + cc * ys**2 - 2 * cs * yc * ys) / (cc * ss - cs**2)
frequency = scan.axes["frequency"][gain.argmax()]
print(f"period {1 / frequency:.1f} s, which lowers the sum of squares by {gain.max():.6f}")
