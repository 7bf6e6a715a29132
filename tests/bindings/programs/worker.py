"""worker.py STATES WIDTH TOTAL ROWS RESULTS is c-worker's twin."""

import sys

import numpy as np

import prodstream
from mpi4py import MPI

states, width, total = map(int, sys.argv[1:4])
rows = np.fromfile(sys.argv[4]).reshape(states, width)
job = prodstream.Job(MPI.COMM_WORLD)
stream = job.open(states=states, width=width, gather=prodstream.Gather.all, total_width=total)
for state in range(states // 3):
    stream.push(state, rows[state])
for state in range(states // 3, 2 * states // 3):
    row = stream.row(state)
    row[:] = rows[state]
    stream.push(state, row)
stream.push_block(state + 1, rows[state + 1 :])
stream.close().results.records.tofile(sys.argv[5])
job.finish()
