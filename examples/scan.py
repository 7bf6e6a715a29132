"""The likelihood of a Cauchy distribution's centre, for 25,000 observations spread over the ranks.

mpirun -n 4 python scan.py : -n 1 prodstream-aggregator -o scan.h5
"""

import numpy as np

import prodstream
from mpi4py import MPI

centres = np.arange(1001) / 100

with prodstream.Job(MPI.COMM_WORLD) as job:
    comm = job.workers()
    x = 3 + np.tan(np.pi * ((np.arange(comm.rank, 25_000, comm.size) + 0.5) / 25_000 - 0.5))

    with job.open("scan", states=len(centres), width=len(x)) as stream:
        for first in range(stream.first_state(), len(centres), 16):
            centre = centres[first : first + 16, np.newaxis]
            stream.push_block(first, 1 / (np.pi * (1 + (x - centre) ** 2)))

    summary = stream.outcome.summary
    if comm.rank == 0:
        print(f"centre {centres[summary.best_state]:.2f}, likelihood {summary.best}")
