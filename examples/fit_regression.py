"""A negative binomial regression of the RAND doctor visits.

python fit_regression.py
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

import prodstream


def negative_binomial(data: Any, intercept: Any, beta: Any, shape: Any) -> Any:
    y, mean = data["y"], np.exp(intercept + data["X"] @ beta)
    ways = gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)
    return ways + y * np.log(mean / (shape + mean)) - shape * np.log1p(mean / shape)


frame = pd.read_csv(Path(__file__).parent / "data" / "randhie.csv")
covariates = frame.drop(columns="mdvis")
like = prodstream.Likelihood(
    negative_binomial,
    data={"y": frame["mdvis"], "X": covariates.to_numpy()},
    op="log_product",
    start={"intercept": 0, "beta": np.zeros(covariates.shape[1]), "shape": 1},
    bounds={"shape": (0, None)},
)
fit = like.fit()

print(f"{fit.message}, ln L = {fit.log_likelihood:.6f}")
errors = np.sqrt(fit.covariance.diagonal())
for name, value, error in zip(["intercept", *covariates, "shape"], fit.point, errors, strict=True):
    print(f"{name} {value:.7f} +- {error:.7f}")
