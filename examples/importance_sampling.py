"""Adaptive importance sampling, which stores every point. Run it again to go on after a kill.

mpirun -n 4 python importance_sampling.py
"""

import numpy as np
from geyser import HIGH, LOW, NAMES, Geyser, log_prior, print_posterior
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

import prodstream
from mpi4py import MPI

SIZE = 4000  # The points of one generation.
random = np.random.default_rng(1)  # Every rank, and every run, draws the same points.
proposal = multivariate_normal((LOW + HIGH) / 2, np.diag((HIGH - LOW) ** 2 / 12))

with prodstream.Job(MPI.COMM_WORLD, output="samples.h5", resume=True) as job:
    geyser = Geyser(job.workers())
    with job.open(width=geyser.width, op="log_product", parameters=NAMES) as stream:
        for first in range(0, 50 * SIZE, SIZE):
            points = proposal.rvs(SIZE, random)
            stored = max(stream.first_state() - first, 0)
            new = points[stored:]
            stream.push_block(first + stored, geyser.terms(new), parameters=new)
            loglikes = stream.sync(end=first + SIZE).log_abs

            log_weights = loglikes + log_prior(points) - proposal.logpdf(points)
            weights = softmax(log_weights)
            effective_size = 1 / np.sum(weights**2)
            if effective_size > 0.9 * SIZE:
                break
            # The largest weights are cut down, so that no few points decide the next proposal.
            capped = softmax(np.minimum(log_weights, np.sort(log_weights)[-SIZE // 10]))
            proposal = multivariate_normal(capped @ points, np.cov(points.T, aweights=capped))

    if job.workers().rank == 0:
        print_posterior(points, weights)
        error = np.sqrt(1 / effective_size - 1 / SIZE)
        print(f"log_evidence {logsumexp(log_weights) - np.log(SIZE):.4f} +- {error:.4f}")
