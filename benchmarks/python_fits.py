"""Times a Likelihood's calls, fits and studies beside JAX, PyTorch, iminuit and statsmodels."""

import argparse
import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any

import fit_peers as peers
import numpy as np
from fit_problems import (
    BOUNDS,
    HIGH,
    LOW,
    START,
    Problem,
    crystal_ball,
    logistic,
    logistic_problem,
    masses,
    peak,
    peak_problem,
)
from scipy import special

import prodstream

#: What is timed, and the call of each method. The first is ours.
Case = tuple[str, dict[str, peers.Call]]


def closed_form(data: Any, **point: Any) -> Any:
    return peak(np, special.erf, data["m"], *(point[name] for name in START))


def with_integrals(data: Any, share: Any, mass: Any, width: Any, **rest: Any) -> Any:
    def signal(m: Any) -> Any:
        return crystal_ball(np, (m - mass) / width, rest["alpha"], rest["power"])

    def background(m: Any) -> Any:
        return np.exp(-rest["slope"] * m)

    knee = mass - rest["alpha"] * width
    of_signal = share / prodstream.integral(signal, LOW, HIGH, points=[knee])
    of_background = (1 - share) / prodstream.integral(background, LOW, HIGH)
    return of_signal * signal(data["m"]) + of_background * background(data["m"])


def likelihood(
    problem: Problem, density: Any = closed_form, **options: Any
) -> prodstream.Likelihood:
    if problem.name == "peak":
        return prodstream.Likelihood(density, problem.data, start=START, bounds=BOUNDS, **options)
    function, start = functools.partial(logistic, np), {"beta": 0 * problem.point}
    return prodstream.Likelihood(function, problem.data, start=start, op="log_product", **options)


def converged(like: prodstream.Likelihood) -> Any:
    fit = like.fit()
    assert fit.converged, fit
    return fit.point


def gradients(device: str, sizes: list[int]) -> Iterator[Case]:
    for make in peak_problem, logistic_problem:
        for rows in sizes:
            problem = make(rows)
            like = likelihood(problem, device=device)
            calls = {
                "prodstream": functools.partial(like.value_and_gradient, problem.point),
                "jax": peers.jax_gradient(problem, device),
            }
            if device == "gpu":
                calls["torch"] = peers.torch_gradient(problem)
            yield f"a gradient of the {problem.name}, {rows} rows", calls


def cpu_fits(sizes: list[int]) -> Iterator[Case]:
    cost = peers.numba_cost()
    for rows in sizes:
        problem = peak_problem(rows)
        yield (
            f"a fit of the peak, {rows} rows",
            {
                "prodstream": functools.partial(converged, likelihood(problem, device="cpu")),
                "with integrals": functools.partial(
                    converged, likelihood(problem, with_integrals, device="cpu")
                ),
                "iminuit": peers.minuit_on_numba(problem, cost),
            },
        )


def regressions(sizes: list[int]) -> Iterator[Case]:
    """Both start from the arrays."""
    for rows in sizes:
        for covariates in 5, 20, 50:
            problem = logistic_problem(rows, covariates)
            yield (
                f"a logistic regression, {rows} rows of {covariates} covariates",
                {
                    "prodstream": functools.partial(
                        lambda p: converged(likelihood(p, device="cpu")), problem
                    ),
                    "statsmodels": peers.statsmodels_fit(problem),
                },
            )


def gpu_fits(sizes: list[int]) -> Iterator[Case]:
    for rows in sizes:
        problem = peak_problem(rows)
        yield (
            f"a fit of the peak, {rows} rows",
            {
                "prodstream": functools.partial(converged, likelihood(problem, device="gpu")),
                "iminuit on jax": peers.minuit_on_jax(problem),
            },
        )


def huge_fit(sizes: list[int]) -> Iterator[Case]:
    for rows in sizes:
        data = {"m": np.resize(masses(min(rows, 10**7)), rows)}
        like = prodstream.Likelihood(closed_form, data, start=START, bounds=BOUNDS, device="gpu")
        yield f"a fit of the peak, {rows} rows", {"prodstream": functools.partial(converged, like)}


def bootstraps(device: str, sizes: list[int]) -> Iterator[Case]:
    problem = peak_problem(10_000)
    like = likelihood(problem, device=device)
    for count in sizes:
        calls = {"prodstream": functools.partial(like.bootstrap, count, seed=1, quiet=True)}
        if device == "gpu":
            calls["jax.vmap"] = peers.jax_bootstrap(problem, like.fit().point, count)
        yield f"{count} bootstrap refits of 10000 rows", calls


def ranks(sizes: list[int]) -> Iterator[Case]:
    """Under mpirun. One process then has as many threads as the job has workers."""
    from mpi4py import MPI

    for rows in sizes:
        problem = peak_problem(rows)
        with prodstream.Job(MPI.COMM_WORLD, quiet=True) as job:
            comm = job.workers()
            share = {"m": np.array_split(problem.data["m"], comm.size)[comm.rank]}
            spread = prodstream.Likelihood(
                closed_form, share, start=START, bounds=BOUNDS, device="cpu", threads=1, job=job
            )
            with job.serve(spread) as served:
                if served is not None:
                    whole = likelihood(problem, device="cpu", threads=comm.size, comm=MPI.COMM_SELF)
                    yield (
                        f"a fit of the peak, {rows} rows",
                        {
                            f"{comm.size} ranks": functools.partial(converged, served),
                            f"{comm.size} threads": functools.partial(converged, whole),
                        },
                    )


def milliseconds(call: peers.Call) -> float:
    """The median, without a first call that may compile."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < 0.3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


SECTIONS: dict[str, tuple[Callable[[list[int]], Iterator[Case]], list[float]]] = {
    "cpu-gradients": (functools.partial(gradients, "cpu"), [1e4, 1e6]),
    "gpu-gradients": (functools.partial(gradients, "gpu"), [1e5, 1e7]),
    "cpu-fits": (cpu_fits, [1e4, 1e6, 1e7]),
    "gpu-fits": (gpu_fits, [1e7]),
    "huge-fit": (huge_fit, [1e9]),
    "regressions": (regressions, [1e3, 1e4, 1e5]),
    "cpu-bootstrap": (functools.partial(bootstraps, "cpu"), [1e3]),
    "gpu-bootstrap": (functools.partial(bootstraps, "gpu"), [1e4]),
    "ranks": (ranks, [1e7]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="+", choices=list(SECTIONS))
    parser.add_argument("--sizes", nargs="+", type=float)
    options = parser.parse_args()
    for section in options.sections:
        cases, sizes = SECTIONS[section]
        for label, calls in cases([int(size) for size in options.sizes or sizes]):
            times = {name: milliseconds(call) for name, call in calls.items()}
            ours = next(iter(times.values()))
            listed = "; ".join(
                f"{name} {ms:.4g} ms ({ms / ours:.3g})" for name, ms in times.items()
            )
            print(f"{section}: {label}: {listed}", flush=True)


if __name__ == "__main__":
    main()
