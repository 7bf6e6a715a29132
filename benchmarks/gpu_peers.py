"""Scans in jax.jit and torch.compile, in float64 on a GPU, in several forms each.

Each argument is one scan: a model and prodstream-worker's options. All forms compile side by side,
and are then timed one at a time. The data and the parameters are on the GPU beforehand, and the
results are only copied to the host, not stored.
"""

import contextlib
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from peer_scan import Scan
from side_by_side import run_side_by_side

# A form that compiles for much longer than the others does not hold them up.
PATIENCE_SECONDS = 80
FORMS = {
    "normal-mixture": ("logaddexp", "log1p", "products"),
    "poisson": ("matmul", "fused"),
}


def mixture(xp: Any, form: str) -> Callable[..., Any]:
    def log_likelihood(p: Any, x: Any) -> Any:
        def log_density(weight: Any, mean: Any, sigma: Any) -> Any:
            z = (x - mean[:, None]) * (math.sqrt(0.5) / sigma)[:, None]
            return xp.log(weight / sigma / math.sqrt(2 * math.pi))[:, None] - z * z

        a, b = log_density(p[0], p[1], p[2]), log_density(1 - p[0], p[3], p[4])
        if form == "logaddexp":
            return xp.logaddexp(a, b).sum(1)
        smaller = xp.exp(-abs(a - b))
        if form == "log1p":
            return (xp.maximum(a, b) + xp.log1p(smaller)).sum(1)
        # One logarithm for each thousand rows, whose product stays below 2^1000.
        shape = (len(a), -1, math.gcd(len(x), 1000))
        parts = xp.maximum(a, b).reshape(shape).sum(2) + xp.log(
            (1 + smaller).reshape(shape).prod(2)
        )
        return parts.sum(1)

    return log_likelihood


def poisson(xp: Any, form: str, constant: float) -> Callable[..., Any]:
    def log_likelihood(p: Any, design: Any, weighted: Any) -> Any:
        if form == "matmul":
            eta = p.T @ design
        else:
            eta = p[0][:, None] + sum(p[k][:, None] * design[k] for k in range(1, len(p)))
        return weighted @ p - xp.exp(eta).sum(1) - constant

    return log_likelihood


def prepare(scan: Scan, library: str, form: str) -> Callable[[], Any]:
    if library == "jax.jit":
        os.environ |= {"JAX_ENABLE_X64": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        import jax

        xp: Any = jax.numpy
        to_gpu: Any = xp.asarray
        compiled: Any = jax.jit
        to_host: Any = np.asarray
    else:
        import torch

        xp = torch
        to_gpu = lambda array: torch.from_numpy(array).cuda()  # noqa: E731
        compiled = lambda function: torch.compile(function, dynamic=False)  # noqa: E731
        to_host = lambda tensor: tensor.cpu().numpy()  # noqa: E731

    names, data = ["weight", "mu1", "sigma1", "mu2", "sigma2"], [scan.x]
    function = mixture(xp, form)
    if scan.model == "poisson":
        names, design, weighted, constant = scan.design()
        function, data = poisson(xp, form, constant), [design, weighted]
    values = scan.parameters(np.arange(scan.states))
    points = np.array([values[name] for name in names])
    # Batches of one size, and small enough for a form that writes all its terms to memory.
    batches = [
        to_gpu(part.copy())
        for part in np.split(
            points, math.gcd(scan.states, 100) if scan.states > 1000 else 1, axis=1
        )
    ]
    function, data = compiled(function), [to_gpu(array) for array in data]

    def run() -> Any:
        results = [function(batch, *data) for batch in batches]
        return to_host(xp.concatenate(results) if len(results) > 1 else results[0])

    return run


def measure(line: str, library: str, form: str, ready: Any, turn: Any) -> None:
    try:
        scan = Scan(line.split())
        run = prepare(scan, library, form)
        best = run().max()
    finally:
        with contextlib.suppress(threading.BrokenBarrierError):
            ready.wait(PATIENCE_SECONDS)
    with turn:
        seconds = math.inf
        for _ in range(5):
            start = time.perf_counter()
            run()
            seconds = min(seconds, time.perf_counter() - start)
        print(
            f"{scan.model} {scan.states} x {len(scan.x)}, {library}, {form}: {seconds:.5f} s,",
            f"{scan.states * len(scan.x) / seconds / 1e9:.0f} G factors/s, best log_abs {best}",
            flush=True,
        )


def main() -> None:
    cases = [
        (line, library, form)
        for line in sys.argv[1:]
        for library in ("jax.jit", "torch.compile")
        for form in FORMS[line.split()[0]]
    ]
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    run_side_by_side(measure, cases)


if __name__ == "__main__":
    main()
