"""The built-in models' scans in NumPy and mpi4py, with the options of prodstream-worker.

Each rank takes an equal range of the states, in batches that stay in cache, with no temporaries.
"""

import math
import sys
import time
from collections.abc import Callable

import numpy as np
from peer_scan import Array, Scan

from mpi4py import MPI

LogLikelihood = Callable[[dict[str, Array]], Array]


def mixture(scan: Scan, batch: int) -> LogLikelihood:
    x = scan.x
    scratch = np.empty((3, batch, len(x)))

    def log_density(out: Array, weight: Array, mean: Array, sigma: Array) -> None:
        np.subtract(x, mean[:, None], out=out)
        np.square(out, out=out)
        out *= (-0.5 / sigma**2)[:, None]
        out += np.log(weight / sigma / math.sqrt(2 * math.pi))[:, None]

    def log_likelihood(p: dict[str, Array]) -> Array:
        a, b, larger = scratch[:, : len(p["weight"])]
        log_density(a, p["weight"], p["mu1"], p["sigma1"])
        log_density(b, 1 - p["weight"], p["mu2"], p["sigma2"])
        # np.logaddexp, spelled in the ufuncs that have SIMD loops.
        np.maximum(a, b, out=larger)
        np.minimum(a, b, out=a)
        a -= larger
        np.exp(a, out=a)
        np.log1p(a, out=a)
        return np.asarray(larger.sum(axis=1) + a.sum(axis=1))

    return log_likelihood


def poisson(scan: Scan, batch: int) -> LogLikelihood:
    names, design, weighted, constant = scan.design()
    scratch = np.empty((batch, len(scan.x)))

    def log_likelihood(p: dict[str, Array]) -> Array:
        beta = np.column_stack([p[name] for name in names])
        eta = np.matmul(beta, design, out=scratch[: len(beta)])
        return np.asarray(beta @ weighted - np.exp(eta, out=eta).sum(axis=1) - constant)

    return log_likelihood


def main() -> None:
    scan = Scan(sys.argv[1:])
    comm = MPI.COMM_WORLD
    mine = np.array_split(np.arange(scan.states), comm.size)[comm.rank]

    best = math.inf
    for factors in (320_000, 80_000) if scan.model == "poisson" else (20_000, 80_000):
        batch = math.ceil(factors / len(scan.x))
        model = (poisson if scan.model == "poisson" else mixture)(scan, batch)
        comm.Barrier()
        start = time.perf_counter()
        parameters = scan.parameters(mine)
        logs = np.empty(len(mine))
        for first in range(0, len(mine), batch):
            part = slice(first, first + batch)
            logs[part] = model({name: values[part] for name, values in parameters.items()})
        parts = comm.gather(logs)
        best = min(best, time.perf_counter() - start)
    if parts is not None:
        print(f"NumPy: {best:.3f} s, best log_abs {np.concatenate(parts).max()}")


if __name__ == "__main__":
    main()
