"""Fits many simulated data sets, to see whether the errors of fit_peak.py cover the truth.

mpirun -n 4 python toy_study.py 10000

Kill it and start it again, on any number of ranks, and it goes on. A larger number adds toys.
"""

import sys

import numpy as np
from fit_peak import BOUNDS, TRUTH, peak, simulate

import prodstream
from mpi4py import MPI

masses = simulate(np.random.default_rng(1))
like = prodstream.Likelihood(peak, data=masses, start=TRUTH, bounds=BOUNDS, comm=MPI.COMM_WORLD)
toys = like.toys(simulate, int(sys.argv[1]), seed=1, output="toys.h5", resume=True)

if MPI.COMM_WORLD.rank == 0:
    good = toys.outputs["converged"].value == 1
    print(f"{good.sum()} of {len(good)} fits converged")
    for name, truth in TRUTH.items():
        pulls = ((toys.outputs[name].value - truth) / toys.outputs[f"{name}_error"].value)[good]
        print(f"{name}: pulls {pulls.mean():.3f} +- {pulls.std():.3f}")
