"""What users would write instead of a Likelihood. Each function returns the call to be timed."""

from collections.abc import Callable
from typing import Any

import numpy as np
from fit_problems import BOUNDS, HIGH, LOW, START, Array, Problem, peak

Call = Callable[[], Any]


def _jax() -> Any:
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def _jax_function(problem: Problem, device: str) -> tuple[Any, Any]:
    jax = _jax()

    def function(point: Any, data: Any) -> Any:
        return problem.log_likelihood(jax.numpy, jax.scipy.special.erf, point, data)

    return function, jax.device_put(problem.data, jax.devices(device)[0])


def jax_gradient(problem: Problem, device: str) -> Callable[..., Any]:
    jax, (function, data) = _jax(), _jax_function(problem, device)
    call = jax.jit(lambda *given: jax.numpy.hstack(jax.value_and_grad(function)(*given)))
    return lambda point=problem.point: np.asarray(call(point, data))


def torch_gradient(problem: Problem) -> Call:
    import torch

    data = {name: torch.from_numpy(column).cuda() for name, column in problem.data.items()}

    def both(point: Any, data: Any) -> Any:
        function = torch.func.grad_and_value(problem.log_likelihood, argnums=2)
        gradient, value = function(torch, torch.erf, point, data)
        return torch.cat([value[None], gradient])

    call = torch.compile(both, dynamic=False)
    return lambda: call(torch.from_numpy(problem.point).cuda(), data).cpu().numpy()


def _minuit(cost: Callable[..., Any], gradient: Callable[..., Any] | None = None) -> Any:
    from iminuit import Minuit

    search = Minuit(cost, np.array([*START.values()]), name=list(START), grad=gradient)
    search.errordef = 0.5
    for name, bounds in BOUNDS.items():
        search.limits[name] = bounds
    return np.array(search.migrad().hesse().values)


def numba_cost() -> Any:
    import numba
    from numba_stats import crystalball, truncexpon

    @numba.njit(parallel=True, fastmath=True)  # type: ignore[misc]
    def cost(m: Array, point: Array) -> Any:
        share, mass, width, alpha, power, slope = point
        ends = crystalball.cdf(np.array([LOW, HIGH]), alpha, power, mass, width)
        signal = crystalball.pdf(m, alpha, power, mass, width) / (ends[1] - ends[0])
        rest = truncexpon.pdf(m, LOW, HIGH, 0.0, 1 / slope)
        return -np.sum(np.log(share * signal + (1 - share) * rest))

    cost(np.full(9, 90.0), np.array([*START.values()]))
    return cost


def minuit_on_numba(problem: Problem, cost: Any) -> Call:
    return lambda: _minuit(lambda point: cost(problem.data["m"], point))


def minuit_on_jax(problem: Problem) -> Call:
    function, data = _jax_function(problem, "gpu")
    value, both = _jax().jit(function), jax_gradient(problem, "gpu")
    return lambda: _minuit(lambda at: -float(value(at, data)), lambda at: -both(at)[1:])


def statsmodels_fit(problem: Problem) -> Call:
    from statsmodels.discrete.discrete_model import Logit

    return lambda: Logit(problem.data["y"], problem.data["X"], check_rank=False).fit(disp=0).bse


def jax_bootstrap(problem: Problem, best: Array, count: int) -> Call:
    """Six bare Newton steps from the fit, on rows that are drawn on the GPU."""
    jax = _jax()

    def log_likelihood(point: Any, m: Any) -> Any:
        return jax.numpy.log(peak(jax.numpy, jax.scipy.special.erf, m, *point)).sum()

    def refit(key: Any) -> Any:
        m = jax.random.choice(key, problem.data["m"], problem.data["m"].shape)

        def step(_number: int, point: Any) -> Any:
            hessian = jax.hessian(log_likelihood)(point, m)
            return point - jax.numpy.linalg.solve(hessian, jax.grad(log_likelihood)(point, m))

        return jax.lax.fori_loop(0, 6, step, best)

    call, keys = jax.jit(jax.vmap(refit)), jax.random.split(jax.random.key(1), count)
    return lambda: np.asarray(call(keys))
