"""time.cpp in Python, for push_block alone."""

import sys
import time

import numpy as np

import prodstream
from mpi4py import MPI

states, width, block, repeats = map(int, sys.argv[1:])
rows = (0.5 + np.arange(block * width) % 997 / 2048).reshape(block, width)

with prodstream.Job(MPI.COMM_WORLD) as job:
    for turn in range(repeats):
        stream = job.open(str(turn), states=states, width=width)
        start, cpu_start = MPI.Wtime(), time.process_time()
        for first in range(0, states, block):
            stream.push_block(first, rows[: states - first])
        cpu = time.process_time() - cpu_start
        best = stream.close().summary.best.log_abs
        wall = MPI.Wtime() - start
        if job.workers().rank == 0:
            print("push_block", wall, cpu, best)
