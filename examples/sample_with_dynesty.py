"""dynesty runs on the first worker, and all workers evaluate its points.

mpirun -n 4 python sample_with_dynesty.py
"""

import dynesty
import numpy as np
from geyser import HIGH, LOW, Geyser, print_posterior

import prodstream
from mpi4py import MPI

random = np.random.default_rng(1)

with prodstream.Job(MPI.COMM_WORLD) as job:
    geyser = Geyser(job.workers())
    with job.serve(geyser.terms, op="log_product") as loglike:
        if loglike:
            sampler = dynesty.NestedSampler(
                loglike, lambda unit: LOW + (HIGH - LOW) * unit, 3, nlive=200, rstate=random
            )
            sampler.run_nested(print_progress=False)
            results = sampler.results
            print_posterior(results.samples, results.importance_weights())
            print(f"log_evidence {results.logz[-1]:.4f} +- {results.logzerr[-1]:.4f}")
