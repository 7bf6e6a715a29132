"""usage: mpirun -n N python_model.py FOLDER. Times a Python model beside plain NumPy and mpi4py.

Both call the same function. The plain version gives each rank an equal range of the states, sums
each row, gathers and saves; it is timed with the batch size that suits it best.
"""

import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import prodstream
from mpi4py import MPI

Array = NDArray[np.float64]
Table = dict[str, Array]
Model = Callable[[Table, Array, Array], Array]
WORLD = MPI.COMM_WORLD
FACTORS_A_RANK = 50_000_000
MOST_STATES = 1_000_000


def line(data: Table, a: Array, b: Array) -> Array:
    return -0.5 * (data["y"] - a - b * data["t"]) ** 2


def decay(data: Table, a: Array, b: Array) -> Array:
    return -np.log1p((data["y"] - a * np.exp(-b * data["t"])) ** 2)


def plain(model: Model, data: Table, states: Table, batch: int, output: Path) -> None:
    a, b = (np.array_split(states[name], WORLD.size)[WORLD.rank][:, None] for name in "ab")
    logs = np.empty(len(a))
    for first in range(0, len(a), batch):
        part = slice(first, first + batch)
        logs[part] = model(data, a[part], b[part]).sum(axis=1)
    if parts := WORLD.gather(logs):
        np.savez(output, log_abs=np.concatenate(parts), a=states["a"], b=states["b"])


def seconds(function: Callable[..., object], *arguments: object, **keywords: object) -> Array:
    """On the clock, and of this process's threads on a processor."""
    WORLD.Barrier()
    start = np.array([time.perf_counter(), time.process_time()])
    function(*arguments, **keywords)
    WORLD.Barrier()
    return np.array([time.perf_counter(), time.process_time()]) - start


def compare(model: Model, rows: int, folder: Path) -> None:
    random = np.random.default_rng(rows)
    data = {name: random.random(rows) for name in "ty"}
    count = min(FACTORS_A_RANK * WORLD.size // rows, MOST_STATES)
    states = {name: random.random(count) for name in "ab"}
    batches = {math.ceil(factors / rows) for factors in (8_000, 32_000, 64_000)}
    theirs = ours = np.full(2, math.inf)
    for repeat in range(3):
        for batch in batches:
            taken = seconds(plain, model, data, states, batch, folder / "plain.npz")
            theirs = np.minimum(theirs, taken)
        output = folder / f"{model.__name__}-{rows}-{repeat}.h5"
        options = {"data": data, "states": states, "op": "log_product", "output": output}
        ours = np.minimum(ours, seconds(prodstream.run_model, model, device="cpu", **options))
    if WORLD.rank == 0:
        wanted = np.load(folder / "plain.npz")["log_abs"]
        np.testing.assert_allclose(prodstream.load(output).log_abs, wanted)
        ratio, cpu_ratio = ours / theirs
        times = f"{ours[0]:.3f} s, NumPy {theirs[0]:.3f} s"
        ratios = f"ratio {ratio:.2f}, in CPU time {cpu_ratio:.2f}"
        print(f"{model.__name__:<6}{rows:>7} rows: {times}; {ratios}", flush=True)


if __name__ == "__main__":
    for function in (line, decay):
        for size in (200, 2_000, 20_000, 200_000):
            compare(function, size, Path(sys.argv[1]))
