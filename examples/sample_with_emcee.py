"""emcee runs on the first worker, and all workers evaluate its walkers.

mpirun -n 4 python sample_with_emcee.py
"""

import emcee
import numpy as np
from geyser import HIGH, LOW, Geyser, log_prior, print_posterior

import prodstream
from mpi4py import MPI

np.random.seed(1)

with prodstream.Job(MPI.COMM_WORLD) as job:
    geyser = Geyser(job.workers())
    with job.serve(geyser.terms, op="log_product") as loglike:
        if loglike:
            sampler = emcee.EnsembleSampler(
                64, 3, lambda points: log_prior(points) + loglike(points), vectorize=True
            )
            sampler.run_mcmc(np.random.uniform(LOW, HIGH, (64, 3)), 1000)
            print_posterior(sampler.get_chain(discard=300, flat=True))
