"""A newcomer's first fit and first stored scan, in one process. The argument is faithful.csv."""

import ctypes
import sys
from pathlib import Path

import h5py
import numpy as np

import prodstream

BEST = {"weight": 0.36085, "mu1": 54.61364, "mu2": 80.09031, "sigma": 5.86909}
BEST_LOG = -1034.00176035824


def mixture(x, weight, mu1, mu2, sigma):
    first, second = (np.exp(-0.5 * ((x - mu) / sigma) ** 2) for mu in (mu1, mu2))
    return (weight * first + (1 - weight) * second) / (sigma * np.sqrt(2 * np.pi))


waiting = np.genfromtxt(sys.argv[1], delimiter=",", names=True)["waiting"]
start = {"weight": 0.5, "mu1": 50, "mu2": 85, "sigma": 8}
fit = prodstream.Likelihood(mixture, data=waiting, start=start, bounds={"weight": (0, 1)}).fit()
print(fit)
assert fit.converged and abs(fit.log_likelihood - BEST_LOG) < 1e-5
assert all(abs(fit.values[name] - BEST[name]) < 0.01 * fit.errors[name] for name in BEST)

# h5py's own HDF5 has a file open while the aggregator's writes another.
with h5py.File("own.h5", "w") as own:
    grid = {**BEST, "mu1": (BEST["mu1"] - 1, BEST["mu1"] + 1, 21)}
    prodstream.run_model(prodstream.formula(mixture), data=waiting, grid=grid, output="first.h5")
    own["log_abs"] = prodstream.load("first.h5").best.result.log_abs
    assert abs(own["log_abs"][()] - BEST_LOG) < 1e-9

package = Path(prodstream.__file__).parent
assert f"{package}/lib/libprodstream.so" in Path("/proc/self/maps").read_text()
# Without a GPU nothing else loads the CUDA library.
for library in (package / "lib").iterdir():
    ctypes.CDLL(str(library))
