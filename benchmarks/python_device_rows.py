"""python_device_rows.py cupy|torch|jax: rows that lie in a GPU, beside copying them to the host.

It times whole streams, with their results stored. Launch it with one worker.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import prodstream
from mpi4py import MPI

STATES, WIDTH, BLOCK, TURNS = 4_000_000, 50, 100_000, 3
Convert = Callable[[Any], Any]


def library(name: str) -> tuple[Convert, dict[str, Convert]]:
    """How it puts an array in the GPU, and its ways to bring one back."""
    if name == "cupy":
        import cupy
        import cupyx

        room = cupyx.empty_pinned((BLOCK, WIDTH))
        return cupy.asarray, {"copied": cupy.asnumpy, "pinned": lambda rows: rows.get(out=room)}
    if name == "torch":
        import torch

        room = torch.empty((BLOCK, WIDTH), dtype=torch.float64, pin_memory=True)
        return lambda rows: torch.tensor(rows).cuda(), {
            "copied": lambda rows: rows.cpu().numpy(),
            "pinned": lambda rows: room.copy_(rows).numpy(),
        }
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax.numpy.asarray, {"copied": np.asarray}


def time_stream(job: prodstream.Job, name: str, rows: Any, way: Convert) -> tuple[float, Any]:
    start = time.perf_counter()
    with job.open(name, states=STATES, width=WIDTH) as stream:
        for first in range(0, STATES, BLOCK):
            stream.push_block(first, way(rows * 1.0))  # A new array, since JAX keeps a host copy.
    return time.perf_counter() - start, stream.outcome.summary.best


def compare(job: prodstream.Job, name: str) -> None:
    put, copies = library(name)
    ways = {"folded there": lambda rows: rows, **copies}
    rows = put(np.random.default_rng(1).uniform(0.1, 2, (BLOCK, WIDTH)))
    best, results = dict.fromkeys(ways, np.inf), []
    for turn in range(TURNS):
        for index, (label, way) in enumerate(ways.items()):
            seconds, result = time_stream(job, f"{name}-{turn}-{index}", rows, way)
            best[label] = min(best[label], seconds)
            results.append(result)
    assert all(result == results[0] for result in results)
    for label, seconds in best.items():
        print(
            f"{name}, {label}: {STATES * WIDTH / seconds / 1e9:.2f} G factors/s,"
            f" {seconds / best['folded there']:.1f} times as long"
        )


with prodstream.Job(MPI.COMM_WORLD) as job:
    compare(job, sys.argv[1])
