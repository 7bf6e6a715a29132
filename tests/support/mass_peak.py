"""A normal peak on a falling background, between 60 and 120."""

import numpy as np

import prodstream

START = {"share": 0.5, "mass": 88, "width": 4, "slope": 0.02}
TRUTH = {"share": 0.3, "mass": 91, "width": 2, "slope": 0.05}
BOUNDS = {"share": (0, 1), "width": (0, None)}


def density(m, share, mass, width, slope):
    def signal(m):
        return np.exp(-0.5 * ((m - mass) / width) ** 2)

    def rest(m):
        return np.exp(-slope * m)

    return share * signal(m) / prodstream.integral(signal, 60, 120) + (1 - share) * rest(
        m
    ) / prodstream.integral(rest, 60, 120)


def masses(rng, count=3000):
    rest = 60 - np.log1p(rng.random(count) * np.expm1(-0.05 * 60)) / 0.05
    return np.where(rng.random(count) < 0.3, rng.normal(91, 2, count), rest)


def likelihood(count=3000, **options):
    data = masses(np.random.default_rng(1), count)
    return prodstream.Likelihood(density, data, start=START, bounds=BOUNDS, **options)


def bits_of(like):
    """All numbers of a fit, for a comparison with ==."""
    fit = like.fit()
    assert fit.converged, fit
    return fit.log_likelihood, fit.point.tolist(), fit.covariance.tolist()
