"""Fits against independent answers, and fits that must not be called converged."""

import mass_peak
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, special, stats

import prodstream
from prodstream import Likelihood

RNG = np.random.default_rng


def normal(x, mean, width):
    return np.exp(-0.5 * ((x - mean) / width) ** 2) / width


def logistic(data, beta):
    p = 1 / (1 + np.exp(-(data["X"] @ beta)))
    return np.where(data["y"] == 1, p, 1 - p)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize("offset", [0, 300])
def test_a_normal_sample_at_any_scale(scale, offset):
    x = RNG(1).normal(5, 2, 1000) * scale
    fit = Likelihood(normal, x, start={"mean": offset * scale, "width": scale}).fit()
    assert fit.converged, fit
    assert fit.point == pytest.approx([x.mean(), x.std()], rel=1e-12, abs=0)
    assert [*fit.errors.values()] == pytest.approx(
        x.std() / np.sqrt([1000, 2000]), rel=1e-11, abs=0
    )
    for level, fall in (None, 0.5), (0.95, stats.chi2.ppf(0.95, 1) / 2):
        half = x.std() * np.sqrt(np.expm1(2 * fall / 1000))
        assert (np.array(fit.interval("mean", level)) - x.mean()) / half == pytest.approx([-1, 1])


def test_a_peak_agrees_with_scipy():
    m = mass_peak.masses(RNG(1))

    def cost(point):
        share, mass, width, slope = point
        signal = stats.truncnorm.pdf(m, (60 - mass) / width, (120 - mass) / width, mass, width)
        return -np.log(
            share * signal + (1 - share) * stats.truncexpon.pdf(m, 60 * slope, 60, 1 / slope)
        ).sum()

    fit = mass_peak.likelihood().fit()
    best = optimize.minimize(cost, [*mass_peak.TRUTH.values()], method="Nelder-Mead", tol=1e-8)
    assert fit.converged, fit
    assert fit.point == pytest.approx(best.x, rel=1e-5)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-7)


@pytest.mark.parametrize("shares", [None, "counts", "weights"])
def test_a_regression_agrees_with_statsmodels(shares):
    rng = RNG(2)
    matrix = sm.add_constant(rng.normal(size=(2000, 5)) * [1, 100, 1e-3, 1, 1])
    y = rng.random(2000) < special.expit(matrix @ [0.5, 1, 0.01, 500, 0, -1])
    own, theirs, errors = {}, {}, {}
    if shares == "counts":
        own["counts"] = theirs["freq_weights"] = rng.integers(4, size=2000)
    if shares == "weights":
        own["weights"] = theirs["var_weights"] = rng.random(2000) + 0.1
        errors["cov_type"] = "HC0"
    fit = Likelihood(logistic, {"X": matrix, "y": y}, start={"beta": np.zeros(6)}, **own).fit()
    wanted = sm.GLM(y * 1.0, matrix, sm.families.Binomial(), **theirs).fit(tol=1e-13, **errors)
    assert fit.values["beta"] == pytest.approx(wanted.params, rel=1e-8)
    assert fit.errors["beta"] == pytest.approx(wanted.bse, rel=1e-6)


def test_an_extended_fit_counts_its_events():
    def yields(x, s, b):
        return s * normal(x, 0, 1) + b * normal(x, 1, 3)

    x = np.concatenate([RNG(3).normal(0, 1, 300), RNG(4).normal(1, 3, 900)])
    fit = Likelihood(yields, x, start={"s": 1, "b": 1}, prior=lambda s, b: np.exp(-(s + b))).fit()
    assert (fit.point.sum(), fit.covariance.sum()) == pytest.approx((1200, 1200), rel=1e-11)


def test_a_simultaneous_fit_shares_parameters_by_name():
    x, y = RNG(5).normal(0, 2, 300), RNG(6).normal(7, 2, 500)
    first = Likelihood(normal, x, start={"mean": 1, "width": 1})
    second = Likelihood(
        lambda y, width, other: normal(y, other, width), y, start={"other": 1, "width": 3}
    )
    pooled = np.sqrt((300 * x.var() + 500 * y.var()) / 800)
    assert (first + second).fit().values == pytest.approx(
        {"mean": x.mean(), "width": pooled, "other": y.mean()}
    )
    pull = Likelihood(
        lambda mean: -0.5 * 300 * (mean - 1) ** 2, start={"mean": 0}, op="log_product"
    )
    fit = (first + pull).fit(fixed={"width": 1})
    assert (fit.values["mean"], fit.errors["width"]) == (pytest.approx((x.mean() + 1) / 2), 0)


def test_a_parameter_at_its_bound_is_named():
    x = RNG(7).normal(-0.5, 1, 100)
    fit = Likelihood(normal, x, start={"mean": 2, "width": 1}, bounds={"mean": (0, None)}).fit()
    assert fit.converged
    assert "at a bound: mean" in fit.message
    assert fit.values == pytest.approx({"mean": 0, "width": np.sqrt(np.mean(x**2))})
    assert np.isnan(fit.errors["mean"])
    low, high = fit.interval("mean")
    assert (low, 50 * np.log(np.mean((x - high) ** 2) / np.mean(x**2))) == (0, pytest.approx(0.5))


def test_a_fit_leaves_a_saddle():
    fit = Likelihood(
        lambda a, b: a * a - a**4 - b * b, start={"a": 0, "b": 0}, op="log_product"
    ).fit()
    assert fit.converged
    assert abs(fit.values["a"]) == pytest.approx(np.sqrt(0.5))


@pytest.mark.parametrize(
    ("density", "reason"),
    [
        (lambda x, a, b, c: normal(x, a + b, c), "flat in a, b"),
        (lambda x, a, b, c: normal(x, a * b, c), "flat in a, b"),
        (lambda x, a, b, c: normal(x, a, c), "flat in b"),
        (lambda x, a, b, c: normal(x, a, c) * special.expit(b * x * x), " b"),
        (lambda x, a, b, c: normal(x, a, c) * np.exp(b), " b"),
    ],
)
def test_no_maximum_is_no_convergence(density, reason):
    fit = Likelihood(density, RNG(8).normal(3, 1, 200), start={"a": 1, "b": 2, "c": 2}).fit()
    assert not fit.converged, fit
    assert reason in fit.message
    assert np.isnan(fit.errors["a"])
    with pytest.raises(prodstream.Error, match="has not converged"):
        fit.interval("a")


def test_a_kink_is_named_and_has_an_interval():
    x = RNG(9).laplace(3, 2, 1001)
    fit = Likelihood(
        lambda x, centre, b: np.exp(-abs(x - centre) / b) / b, x, start={"centre": 0, "b": 1}
    ).fit()
    assert fit.converged, fit
    assert "errors do not hold, since ln L has kinks in centre" in fit.message
    least = np.abs(x - np.median(x)).mean()
    assert fit.point == pytest.approx([np.median(x), least])
    falls = [1001 * np.log(np.abs(x - end).mean() / least) for end in fit.interval("centre")]
    assert falls == pytest.approx([0.5, 0.5], abs=1e-5)


def test_rosenbrocks_valley_and_meyers_thermistor_from_far_starts():
    """Problems 1 and 10 of Moré, Garbow and Hillstrom (1981)."""
    valley = Likelihood(
        lambda a, b: -100 * (b - a * a) ** 2 - (1 - a) ** 2,
        start={"a": -120, "b": 100},
        op="log_product",
    ).fit()
    assert valley.converged, valley
    assert valley.point == pytest.approx([1, 1])
    y = [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744]
    y += [8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872]
    meyer = Likelihood(
        lambda data, a, b, c: -((a * np.exp(b / (data["t"] + c)) - data["y"]) ** 2),
        {"t": 50 + 5 * np.arange(16), "y": y},
        start={"a": 0.02, "b": 4000, "c": 250},
        op="log_product",
    ).fit()
    assert meyer.converged, meyer
    assert meyer.log_likelihood == pytest.approx(-87.9458, abs=1e-4)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"start": {"mean": 0, "width": -1}}, prodstream.Error, "row 0 .* negative .* log_product"),
        ({"data": [1, 2, np.nan, 3]}, prodstream.Error, "row 2"),
        ({"prior": lambda mean: mean}, prodstream.Error, "the prior gives a density that is 0"),
        ({"start": {"mean": 0}}, ValueError, "no value for the parameter 'width'"),
        ({"start": {"mean": 0, "width": 1, "wdth": 1}}, ValueError, "no parameter 'wdth'"),
        ({"bounds": {"mean": (1, 2)}}, prodstream.Error, "mean starts at 0"),
        ({"counts": [1, 0.5, 1]}, prodstream.Error, "whole .* row 1"),
        ({"weights": [1, 1]}, prodstream.Error, "same length"),
        ({"data": []}, prodstream.Error, "no rows"),
        ({"op": "sum"}, prodstream.Error, "product or log_product"),
    ],
)
def test_bad_input_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        Likelihood(normal, **{"data": [1.0, 2, 4], "start": {"mean": 0, "width": 1}} | options)


def test_too_many_parameters_are_refused():
    with pytest.raises(prodstream.Error, match="1 to 64 parameters, not 65"):
        Likelihood(logistic, {"X": np.ones((3, 65)), "y": np.ones(3)}, start={"beta": np.zeros(65)})


def test_sandwich_errors_and_intervals_cover():
    """Rows are kept with a known chance, and weighted by its inverse."""
    rng, errors_cover, intervals_cover = RNG(3), [], []
    for _ in range(800):
        x = rng.normal(5, 2, 4000)
        chance = 0.3 + 0.6 * special.expit(x - 5)
        kept = rng.random(4000) < chance
        start = {"mean": 4, "width": 1}
        fit = Likelihood(normal, x[kept], weights=1 / chance[kept], start=start).fit()
        errors_cover.append(abs(fit.values["mean"] - 5) < fit.errors["mean"])
        low, high = fit.interval("width", level=0.9)
        intervals_cover.append(low < 2 < high)
    assert np.mean(errors_cover) == pytest.approx(0.683, abs=0.06)
    assert np.mean(intervals_cover) == pytest.approx(0.9, abs=0.04)


def test_a_frame_is_read_as_pandas_users_write():
    rng = RNG(4)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["y", "u", "v"])
    frame = frame.assign(w=rng.random(200), note="text")

    def line(d, beta):
        return -0.5 * (d.y - d[["u", "v"]] @ beta) ** 2

    start = {"beta": [0, 0]}
    like = Likelihood(line, frame, weights="w", start=start, op="log_product")
    ridge = Likelihood(lambda beta: -1.5 * np.sum(beta**2), start=start, op="log_product")
    weighted = frame[["u", "v"]].T * frame.w
    wanted = np.linalg.solve(weighted @ frame[["u", "v"]] + 3 * np.eye(2), weighted @ frame.y)
    assert sum([like, ridge]).fit().values["beta"] == pytest.approx(wanted)


def test_rounding_makes_no_maximum():
    """Counts that scatter less than Poisson's have their best k at infinity."""

    def negative_binomial(y, mu, k):
        ways = special.gammaln(y + k) - special.gammaln(k)
        return ways + k * np.log(k / (k + mu)) + y * np.log(mu / (k + mu))

    options = {"start": {"mu": 3, "k": 2}, "bounds": {"k": (0, None)}, "op": "log_product"}
    for seed in range(60):
        y = RNG(seed).poisson(4, 200)
        fit = Likelihood(negative_binomial, y, **options).fit()
        assert fit.converged == (y.var() > y.mean()), seed


@pytest.mark.parametrize("seed", [1, 5])
def test_a_profile_that_levels_off_has_an_open_interval(seed):
    def student(x, nu):
        norm = special.gammaln((nu + 1) / 2) - special.gammaln(nu / 2) - 0.5 * np.log(nu)
        return norm - (nu + 1) / 2 * np.log1p(x * x / nu)

    x = stats.t.rvs(10, size=100, random_state=seed)
    like = Likelihood(student, x, start={"nu": 5}, op="log_product")
    low, high = like.fit().interval("nu", 0.95)
    assert high == np.inf
    assert like.fit().log_likelihood - like(low) == pytest.approx(1.92073, abs=1e-5)


def test_profiles_and_intervals_follow_a_support_that_moves():
    def pareto(x, xi, scale):
        return -np.log(scale) - (1 / xi + 1) * np.log1p(xi * x / scale)

    x = stats.genpareto.rvs(-0.2, size=200, random_state=1)
    like = Likelihood(pareto, x, start={"xi": 0.1, "scale": 1}, op="log_product")

    def best_at(xi):
        return like.fit(fixed={"xi": xi}, start={"scale": 9}).log_likelihood

    assert like.profile({"xi": (-0.5, -0.3, 2)}).log_abs == pytest.approx(
        [best_at(-0.5), best_at(-0.3)]
    )
    low, _ = like.fit().interval("xi", special.erf(4 / np.sqrt(2)))
    assert like.fit().log_likelihood - best_at(low) == pytest.approx(8, abs=1e-4)


def test_a_fit_stays_on_its_peak_when_the_yields_start_low():
    def events(m, s, b, mass, width):
        return s * normal(m, mass, width) / np.sqrt(2 * np.pi) + b / 60

    start, bounds = {"s": 10, "b": 100, "mass": 88, "width": 3}, {"width": (0.3, None)}
    for seed in range(20):
        m = np.r_[RNG(seed).normal(91, 2, 1200), RNG(seed).uniform(60, 120, 10_000)]
        like = Likelihood(events, m, start=start, bounds=bounds, prior=lambda s, b: np.exp(-s - b))
        assert like.fit().values["mass"] == pytest.approx(91, abs=0.6)


@pytest.mark.parametrize("scale", [1e-10, 1e10])
def test_the_scale_of_the_weights_does_not_matter(scale):
    x, weights = RNG(1).normal(5, 2, 300), RNG(2).random(300)
    plain, scaled = (
        Likelihood(normal, x, start={"mean": 4, "width": 1}, weights=weights * each).fit()
        for each in (1, scale)
    )
    assert scaled.interval("width") == pytest.approx(plain.interval("width"))


def test_a_sum_starts_within_the_bounds_of_both_terms():
    x = RNG(1).normal(5, 1.3, 300)
    a = Likelihood(normal, x, start={"mean": 4, "width": 1}, bounds={"width": (0, 1.5)})
    b = Likelihood(normal, x, start={"mean": 4, "width": 3}, bounds={"width": (1.1, 5)})
    assert (a + b).fit().values["width"] == pytest.approx(x.std())


def test_a_vectors_element_has_its_value_and_error_by_name():
    like = Likelihood(lambda x, p: normal(x, p[0], p[1]), [1.0, 3], start={"p": [1, 2]})
    fit = like.fit()
    assert (fit.values["p[0]"], fit.errors["p[1]"]) == pytest.approx((2, 0.5))
    assert list(fit.values) == ["p"]


def test_a_column_as_an_argument_is_explained():
    with pytest.raises(ValueError, match=r"as data\['y'\]"):
        Likelihood(lambda x, y, a: a * x * y, {"x": [1], "y": [2]}, start={"a": 1})


@pytest.mark.parametrize("x", [-900, -40, 0.3, 40, 900])
@pytest.mark.parametrize("name", ["expit", "ndtr"])
def test_a_sigmoids_logarithms_keep_their_digits_in_both_tails(name, x):
    share, exact = getattr(special, name), getattr(special, f"log_{name}")
    for logarithm, sign in [
        (np.log, 1),
        (lambda p: np.log(1 - p), -1),
        (lambda p: np.log1p(-p), -1),
    ]:

        def term(x, a, logarithm=logarithm):
            return logarithm(share(a * x))

        like = Likelihood(term, [x], start={"a": 0}, op="log_product")
        assert like([1]) == pytest.approx(exact(sign * x), rel=1e-14, abs=1e-300)


def test_a_matrix_past_the_caches_gives_numpys_gradient():
    rng = RNG(1)
    matrix, y, beta = rng.normal(size=(200_003, 12)), rng.normal(size=200_003), rng.normal(size=12)

    def squares(data, beta):
        return -0.5 * (data["y"] - data["X"] @ beta) ** 2

    like = Likelihood(squares, {"X": matrix, "y": y}, start={"beta": beta}, op="log_product")
    assert like.value_and_gradient(beta)[1] == pytest.approx((y - matrix @ beta) @ matrix, 1e-11)
