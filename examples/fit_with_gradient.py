"""A Poisson regression of the RAND doctor visits, which SciPy fits with a gradient.

mpirun -n 4 python fit_with_gradient.py
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import gammaln

import prodstream
from mpi4py import MPI

Array = NDArray[np.float64]

table = np.genfromtxt(Path(__file__).parent / "data" / "randhie.csv", delimiter=",", names=True)
names = ["intercept", *table.dtype.names[1:]]

job = prodstream.Job(MPI.COMM_WORLD)
comm = job.workers()
mine = table[comm.rank :: comm.size]
visits = mine["mdvis"]
log_factorials = gammaln(visits + 1)
covariates = np.array([np.ones(len(mine)), *(mine[name] for name in names[1:])])


def terms(points: Array) -> Array:
    log_rates = points @ covariates
    rates = np.exp(log_rates)
    slopes = [(visits - rates) * covariate for covariate in covariates]
    return np.hstack([visits * log_rates - rates - log_factorials, *slopes])


outputs = {name: len(mine) for name in ["loglike", *names]}
with job.serve(terms, op="sum", outputs=outputs) as evaluate:
    if evaluate:

        def cost(point: Array) -> tuple[float, Array]:
            loglike, *gradient = evaluate(point).values()
            return -loglike, -np.array(gradient)

        fit = minimize(cost, np.zeros(len(names)), jac=True, options={"gtol": 0.01})
        print(f"loglike {-fit.fun:.6f}")
        for name, value in zip(names, fit.x, strict=True):
            print(f"{name} {value:.6f}")
job.finish()
