"""Mici's NUTS samples the geyser's line on a Likelihood's gradient, and ArviZ checks the chains.

pip install mici arviz-stats
python sample_with_nuts.py
"""

from pathlib import Path
from typing import Any

import mici
import numpy as np
from arviz_stats.base import array_stats
from geyser import Array, print_posterior

import prodstream


def line(data: Any, intercept: Any, slope: Any, log_sigma: Any) -> Any:
    misfit = (data["waiting"] - intercept - slope * data["eruptions"]) / np.exp(log_sigma)
    return -0.5 * misfit**2 - log_sigma


table = np.genfromtxt(Path(__file__).parent / "data/faithful.csv", delimiter=",", names=True)
start = {"intercept": 0, "slope": 0, "log_sigma": 0}
like = prodstream.Likelihood(line, data=table, start=start, op="log_product")
fit = like.fit()
rng = np.random.default_rng(1)


def downhill(point: Array) -> tuple[Array, float]:
    value, gradient = like.value_and_gradient(point)
    return -gradient, -value


chains = mici.sample_hmc_chains(
    n_warm_up_iter=200,
    n_main_iter=500,
    init_states=rng.multivariate_normal(fit.point, 4 * fit.covariance, 4),
    neg_log_dens=lambda point: -like(point),
    grad_neg_log_dens=downhill,
    system_kwargs={"metric": np.linalg.inv(fit.covariance)},
    seed=rng,
    display_progress=False,
)
draws = np.array(chains.traces["pos"])  # By chain, draw and parameter.
print("divergences", np.sum(chains.statistics["diverging"]))
print("largest R-hat", array_stats.rhat(draws, chain_axis=0, draw_axis=1).max().round(4))
print("least effective size", array_stats.ess(draws, chain_axis=0, draw_axis=1).min().round())
print_posterior(np.concatenate(draws))
