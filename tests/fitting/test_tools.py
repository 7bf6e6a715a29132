"""A likelihood in other people's tools, processes and devices."""

import multiprocessing
import pickle
import signal

import mass_peak
import numpy as np
import pandas as pd
import pytest
from mass_peak import bits_of
from scipy import integrate, optimize

import prodstream


def test_threads_do_not_change_a_fit():
    assert bits_of(mass_peak.likelihood(50_001, threads=1)) == bits_of(
        mass_peak.likelihood(50_001, threads=5)
    )


def test_a_copy_and_a_forked_child_give_the_same_bits():
    like = mass_peak.likelihood(50_001, threads=3)
    wanted = bits_of(like)
    assert bits_of(pickle.loads(pickle.dumps(like))) == wanted
    assert pickle.loads(pickle.dumps(like.fit())).point.tolist() == wanted[1]
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(bits_of(like)))
    child.start()
    assert answers.get(timeout=120) == wanted
    child.join()


def test_a_signal_ends_a_call_that_would_take_an_hour():
    like = prodstream.Likelihood(
        lambda x, a: np.sin(a * x), np.arange(1e6), start={"a": 1}, op="log_product", device="cpu"
    )
    points = np.ones((10**6, 1))
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            like(points)
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_a_sum_near_the_largest_double_stays_finite():
    rows = np.full(2, 2.0**1017)
    like = prodstream.Likelihood(lambda x, a: -a * x, rows, start={"a": 1}, op="log_product")
    assert like([1]) == -(2.0**1018)


def test_the_data_is_copied_and_labels_place_a_points_values():
    x = np.array([1.0, 2])
    like = prodstream.Likelihood(
        lambda x, a, b: a * x + b, x, start={"b": 1, "a": 1}, op="log_product"
    )
    x[:] = 0
    assert like([1, 10]) == like({"b": 10, "a": 1}) == like(pd.Series({"b": 10, "a": 1})) == 23


def test_iminuit_takes_the_cost_with_its_limits_and_gradient():
    iminuit = pytest.importorskip("iminuit")
    like = mass_peak.likelihood()
    minuit, fit = (
        iminuit.Minuit(like.cost, **mass_peak.START).migrad().hesse().minos("width"),
        like.fit(),
    )
    assert minuit.valid
    assert (minuit.limits["share"], minuit.ngrad > 0) == ((0, 1), True)
    errors = np.array([*fit.errors.values()])
    assert np.abs((minuit.values - fit.point) / errors).max() < 0.03
    assert [*minuit.errors] == pytest.approx(errors, rel=0.01)
    ends = minuit.values["width"] + np.array(
        [minuit.merrors["width"].lower, minuit.merrors["width"].upper]
    )
    assert fit.interval("width") == pytest.approx(ends, abs=0.02 * fit.errors["width"])


def test_scipy_and_emcee_take_it_as_it_is():
    emcee = pytest.importorskip("emcee", reason="deploy/test installs emcee")
    like = mass_peak.likelihood(1000)
    fit = like.fit()
    errors = np.sqrt(fit.covariance.diagonal())
    best = optimize.minimize(like.cost, fit.point + errors, jac=like.cost.grad)
    assert best.x == pytest.approx(fit.point, rel=1e-4)
    sampler = emcee.EnsembleSampler(24, 4, like, vectorize=True)
    walkers = np.random.default_rng(1).multivariate_normal(fit.point, fit.covariance, 24)
    sampler.run_mcmc(emcee.State(walkers, random_state=np.random.RandomState(1).get_state()), 400)
    assert sampler.get_chain(flat=True).std(axis=0) == pytest.approx(errors, rel=0.3)


def normal_mean():
    """ln L is -2 (mean - 2)^2 - 5, so its integral is exp(-5) sqrt(pi / 2)."""
    return prodstream.Likelihood(
        lambda x, mean: -0.5 * (x - mean) ** 2, [0.0, 1, 3, 4], start={"mean": 0}, op="log_product"
    )


def test_scipy_integrates_it_and_takes_its_hessian():
    like = normal_mean()
    area, _ = integrate.quad(lambda mean: np.exp(like(mean)), -10, 10)
    assert area == pytest.approx(np.exp(-5) * np.sqrt(np.pi / 2))
    best = optimize.minimize(
        like.cost, [9], jac=like.cost.grad, hess=lambda x: -like.hessian(x), method="trust-exact"
    )
    assert best.x == pytest.approx([2])


def test_dynesty_finds_its_evidence():
    dynesty = pytest.importorskip("dynesty", reason="deploy/test installs dynesty")
    sampler = dynesty.NestedSampler(
        normal_mean(), lambda unit: 20 * unit - 10, 1, nlive=200, rstate=np.random.default_rng(1)
    )
    sampler.run_nested(print_progress=False)
    assert sampler.results.logz[-1] == pytest.approx(np.log(np.sqrt(np.pi / 2) / 20) - 5, abs=0.4)
