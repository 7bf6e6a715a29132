"""Python's allreduce and serve beside NumPy's sum with mpi4py's Allreduce. Launch it with mpirun.

All of them give the sum of each state's log terms. The terms are ready, so only the round is timed.
"""

import functools
import statistics
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import prodstream
from mpi4py import MPI

STATES, TURNS = 16, 15
Array = NDArray[np.float64]


def by_numpy(comm: MPI.Intracomm, rows: Array, calls: int) -> Array:
    for _ in range(calls):
        sums: Array = rows.sum(axis=1)
        comm.Allreduce(MPI.IN_PLACE, sums)
    return sums


def by_allreduce(job: prodstream.Job, rows: Array, calls: int) -> Array:
    for _ in range(calls):
        sums = job.allreduce(rows, op="log_product").log_abs
    return sums


def by_serve(job: prodstream.Job, rows: Array, calls: int) -> Array | None:
    points, sums = np.zeros((STATES, 3)), None
    with job.serve(lambda points: rows[: len(points)], op="log_product") as loglike:
        for _ in range(calls if loglike else 0):
            sums = loglike(points)  # type: ignore[misc]
    return sums


def by_numpy_with_points(comm: MPI.Intracomm, rows: Array, calls: int) -> Array:
    """What serve stands for: the first rank sends its points too."""
    points, terms = np.zeros((STATES, 3)), lambda points: rows[: len(points)]
    for _ in range(calls):
        comm.Bcast(points)
        sums: Array = terms(points).sum(axis=1)
        comm.Allreduce(MPI.IN_PLACE, sums)
    return sums


def compare(job: prodstream.Job, width: int, calls: int) -> None:
    comm = job.workers()
    row = -0.5 * np.random.default_rng(comm.rank).normal(size=width) ** 2 - 0.9
    rows = np.tile(row, (STATES, 1))  # The points are equal, and serve checks that their rows are.
    ways: list[Callable[[Array, int], Array | None]] = [
        functools.partial(by_numpy, comm),
        functools.partial(by_allreduce, job),
        functools.partial(by_numpy_with_points, comm),
        functools.partial(by_serve, job),
    ]
    expected = by_numpy(comm, rows, 1)
    times: list[list[float]] = [[] for _ in ways]
    for _ in range(TURNS):  # They take turns, so that drift hits all alike.
        for way, taken in zip(ways, times, strict=True):
            comm.Barrier()
            start = time.perf_counter()
            sums = way(rows, calls)
            taken.append(comm.allreduce(time.perf_counter() - start, MPI.MAX) / calls * 1e6)
            assert sums is None or np.allclose(sums, expected, rtol=1e-12)
    plain, allreduce, with_points, serve = map(statistics.median, times)
    if comm.rank == 0:
        print(
            f"{comm.size} ranks, {STATES} x {width}, in us: sum and Allreduce {plain:.2f},"
            f" allreduce {allreduce:.2f} ({allreduce / plain:.2f} times),"
            f" serve {serve:.2f} ({serve / plain:.2f} times, and {serve / with_points:.2f} times"
            " the same with a Bcast of the points)"
        )


with prodstream.Job(MPI.COMM_WORLD) as job:
    compare(job, 200, 1000)
    compare(job, 20_000, 50)
