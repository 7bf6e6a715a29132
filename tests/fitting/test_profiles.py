"""Intervals and profiles, where a fit from the wrong start would miss the ridge."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, gammaln

from launch import DATA
from prodstream import Likelihood
from prodstream._plot.scan import draw_scan

#: Only the rows with the highest coinsurance have excess zeros, so gamma[0] has no lower limit.
HIGHEST_LNCOINS = 4.61512


def zero_inflated(data, beta, gamma, alpha):
    y, mean, excess = data["y"], np.exp(data["X"] @ beta), expit(data["Z"] @ gamma)
    size = 1 / alpha
    log_choices = gammaln(y + size) - gammaln(size) - gammaln(y + 1)
    count = log_choices + size * np.log(size / (size + mean)) + y * np.log(mean / (size + mean))
    of_zero = np.log(excess + (1 - excess) * np.exp(count))
    return np.where(y == 0, of_zero, np.log(1 - excess) + count)


@pytest.fixture(scope="module")
def like():
    frame = pd.read_csv(DATA / "randhie.csv", comment="#").assign(one=1.0)
    counts = frame.value_counts()
    rows = counts.index.to_frame(index=False)
    data = {
        "y": rows.mdvis,
        "X": rows.drop(columns="mdvis"),
        "Z": rows[["one", "lncoins", "idp", "disea"]],
    }
    start = {"beta": np.zeros(10), "gamma": np.zeros(4), "alpha": 1}
    options = {"op": "log_product", "bounds": {"alpha": (0, None)}, "counts": counts.to_numpy()}
    return Likelihood(zero_inflated, data, start=start, **options)


def fall_on_the_ridge(like, fit, intercept):
    start = {**fit.values, "gamma": [intercept, (-intercept - 0.46) / HIGHEST_LNCOINS, -1.9, -0.08]}
    return fit.log_likelihood - like.fit(start=start, fixed={"gamma[0]": intercept}).log_likelihood


@pytest.mark.parametrize(("level", "fall"), [(None, 0.5), (0.95, 1.92073)])
def test_an_interval_follows_a_narrow_ridge(like, level, fall):
    fit = like.fit()
    low, high = fit.interval("gamma[0]", level)
    assert low == -np.inf
    assert fall_on_the_ridge(like, fit, high) == pytest.approx(fall, rel=1e-4)
    assert fit.interval("gamma[1]", level)[1] == np.inf


@pytest.mark.filterwarnings("ignore:.*did not converge")
def test_a_profile_follows_it_too(like):
    fit, scan = like.fit(), like.profile({"gamma[0]": (-190, -10, 10)})
    wanted = [fall_on_the_ridge(like, fit, each) for each in scan.parameters["gamma[0]"]]
    assert fit.log_likelihood - scan.log_abs == pytest.approx(wanted, abs=1e-4)


def test_a_plot_tells_of_the_fits_that_failed():
    like = Likelihood(lambda x, a, b: np.exp(-((x - a * b) ** 2)), [1.0, 2], start={"a": 1, "b": 1})
    with pytest.warns(UserWarning, match="1 of 5"):
        figure = draw_scan(like.profile({"a": (0, 2, 5)}))
    assert "1 of the fits did not converge" in figure.texts[0].get_text()
    (crosses,) = (line for line in figure.axes[0].lines if line.get_marker() == "x")
    assert crosses.get_xdata().tolist() == [0]
