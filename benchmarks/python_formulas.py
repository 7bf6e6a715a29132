"""Formulas that are written plainly in Python, beside the same text in other libraries.

    python3 python_formulas.py METHOD... [--cases NAME...] [--gpu-states N] [--cpu-states N]

Each method and case has a process of its own. They compile side by side, and are then timed one at
a time, on all cores or on the GPU. prodstream's time is that of its scan, with the results stored;
the time of the whole call follows. The peers store nothing.
"""

import argparse
import contextlib
import json
import math
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from plain_formulas import ROWS, Case, cases, formulas
from scipy import special
from side_by_side import run_side_by_side

#: Gives the seconds that count, the best ln L, and a remark.
Run = Callable[[], tuple[float, float, str]]
PATIENCE_SECONDS = 70


def timed(run: Callable[[], Any]) -> Run:
    def once() -> tuple[float, float, str]:
        start = time.perf_counter()
        logs = run()
        return time.perf_counter() - start, float(logs.max()), ""

    return once


def log_likelihood(xp: Any, function: Any, case: Case) -> Callable[..., Any]:
    def total(points: Any, *columns: Any) -> Any:
        terms = function(*columns, *(values[:, None] for values in points))
        return (xp.log(terms) if case.op == "product" else terms).sum(1)

    return total


def with_prodstream(name: str, case: Case, states: int, device: str) -> Run:
    import prodstream

    function = formulas(np, special.gammaln, special.erf, np.where)[name]
    model = prodstream.formula(lambda data, *values: function(*data.values(), *values))

    def run() -> tuple[float, float, str]:
        with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
            errors, start = os.dup(2), time.perf_counter()
            os.dup2(log.fileno(), 2)
            try:
                prodstream.run_model(
                    model,
                    data=case.data,
                    grid=case.grid_of(states),
                    parameters=list(case.grid),
                    op=case.op,
                    device=device,
                    output=f"{folder}/scan.h5",
                    argv=["benchmark", "--log-format=json"],
                )
            finally:
                os.dup2(errors, 2)
            whole = time.perf_counter() - start
            log.seek(0)
            events = [json.loads(line) for line in log if line.startswith("{")]
            seconds = next(each["elapsed_seconds"] for each in events if each["event"] == "close")
            best = float(prodstream.load(f"{folder}/scan.h5").log_abs.max())
            return seconds, best, f", whole call {whole:.3f} s"

    return run


def with_jax(name: str, case: Case, states: int, device: str) -> Run:
    os.environ |= {"JAX_ENABLE_X64": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    os.environ["JAX_PLATFORMS"] = "cuda" if device == "gpu" else "cpu"
    import jax
    import jax.numpy as xp
    from jax.scipy.special import erf, gammaln

    total = jax.jit(log_likelihood(xp, formulas(xp, gammaln, erf, xp.where)[name], case))
    size = 10_000 if device == "gpu" else 250
    batches = [xp.asarray(part) for part in np.split(case.points(states), states // size, axis=1)]
    columns = [xp.asarray(column) for column in case.data.values()]
    return timed(lambda: np.asarray(xp.concatenate([total(part, *columns) for part in batches])))


def with_torch(name: str, case: Case, states: int, _device: str) -> Run:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    function = formulas(torch, torch.lgamma, torch.erf, torch.where)[name]
    total = torch.compile(log_likelihood(torch, function, case), dynamic=False)
    parts = np.split(case.points(states), states // 10_000, axis=1)
    batches = [torch.from_numpy(part.copy()).cuda() for part in parts]
    columns = [torch.from_numpy(column).cuda() for column in case.data.values()]
    return timed(lambda: torch.cat([total(part, *columns) for part in batches]).cpu().numpy())


def with_numba(name: str, case: Case, states: int, _device: str) -> Run:
    import numba

    where = numba.njit(inline="always")(lambda condition, yes, no: yes if condition else no)
    text = formulas(np, math.lgamma, math.erf, where)[name]
    term = numba.njit(error_model="numpy", inline="always")(text)
    arguments = [f"data[{index}, row]" for index in range(len(case.data))]
    arguments += [f"points[{index}, state]" for index in range(len(case.grid))]
    outer = "np.log" if case.op == "product" else ""
    scope = {"np": np, "term": term, "prange": numba.prange}
    exec(
        "def total(data, points):\n"
        "    logs = np.empty(points.shape[1])\n"
        "    for state in prange(points.shape[1]):\n"
        "        sum = 0.0\n"
        "        for row in range(data.shape[1]):\n"
        f"            sum += {outer}(term({', '.join(arguments)}))\n"
        "        logs[state] = sum\n"
        "    return logs",
        scope,
    )
    total = numba.njit(parallel=True, error_model="numpy")(scope["total"])
    data, points = np.array(list(case.data.values())), case.points(states)
    return timed(lambda: total(data, points))


def numpy_share(name: str, case: Case, points: Any) -> Any:
    np.empty(30 << 20, np.uint8)  # glibc then keeps the temporary arrays' memory.
    total = log_likelihood(np, formulas(np, special.gammaln, special.erf, np.where)[name], case)
    with np.errstate(invalid="ignore"):
        return np.array([total(point[:, None], *case.data.values()) for point in points.T])


def with_numpy(name: str, case: Case, states: int, _device: str) -> Run:
    cores = len(os.sched_getaffinity(0))
    pool = multiprocessing.Pool(cores)
    shares = [(name, case, part) for part in np.array_split(case.points(states), cores, axis=1)]
    return timed(lambda: np.concatenate(pool.starmap(numpy_share, shares)))


METHODS = {
    "prodstream-gpu": with_prodstream,
    "jax-gpu": with_jax,
    "torch-gpu": with_torch,
    "prodstream-cpu": with_prodstream,
    "jax-cpu": with_jax,
    "numba-cpu": with_numba,
    "numpy-cpu": with_numpy,
}


def measure(name: str, method: str, states: int, ready: Any, turn: Any) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Each scan prints a summary.
    try:
        run = METHODS[method](name, cases()[name], states, method[-3:])
        run()
    finally:
        with contextlib.suppress(threading.BrokenBarrierError):
            ready.wait(PATIENCE_SECONDS)
    with turn:
        tries = [run()]
        while len(tries) < 5 and sum(each[0] for each in tries) < 0.5:
            tries.append(run())
        seconds, best, remark = min(tries)
        rate = states * ROWS / seconds / 1e9
        print(f"{name}, {method}: {rate:.3g} G factors/s, ln L {best:.6f}{remark}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("methods", nargs="+", choices=METHODS)
    parser.add_argument("--cases", nargs="+", choices=cases(), default=list(cases()))
    parser.add_argument("--gpu-states", type=int, default=1_000_000)
    parser.add_argument("--cpu-states", type=int, default=4000)
    options = parser.parse_args()
    states = {"gpu": options.gpu_states, "cpu": options.cpu_states}
    jobs = [(name, each, states[each[-3:]]) for name in options.cases for each in options.methods]
    run_side_by_side(measure, jobs)


if __name__ == "__main__":
    main()
