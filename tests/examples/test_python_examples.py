"""The fit against statsmodels, and the samplers against a closed form."""

import sys

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from python_examples import EXAMPLES, estimates, example
from scipy.special import digamma, gammaln, polygamma

import prodstream
from launch import DATA, aggregator, run

# Runs the sampler, and says how many points each call computes. Rank 1 is killed at a given call.
WATCHED_SAMPLER = f"""
import itertools, os, runpy, signal, sys
sys.path.insert(0, {str(EXAMPLES)!r})
import prodstream
from geyser import Geyser
from mpi4py import MPI

terms, calls = Geyser.terms, itertools.count(1)

def watched(self, points):
    if MPI.COMM_WORLD.rank == 1 and next(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    if MPI.COMM_WORLD.rank == 0:
        print("computed", len(points), flush=True)
    return terms(self, points)

Geyser.terms = watched
runpy.run_path({str(EXAMPLES / "importance_sampling.py")!r})
"""


def closed_form():
    """The posterior's means and spreads, and the evidence. The prior's box cuts nothing off."""
    length, waiting = np.loadtxt(DATA / "faithful.csv", delimiter=",", skiprows=1).T
    design = sm.add_constant(length)
    line = sm.OLS(waiting, design).fit()
    half = line.df_resid / 2
    spreads = line.bse * np.sqrt(half / (half - 1))
    posterior = {
        "intercept": (line.params[0], spreads[0]),
        "slope": (line.params[1], spreads[1]),
        "log_sigma": ((np.log(line.ssr / 2) - digamma(half)) / 2, np.sqrt(polygamma(1, half)) / 2),
    }
    integral = gammaln(half) - half * np.log(np.pi * line.ssr) - np.log(2)
    return posterior, integral - np.linalg.slogdet(design.T @ design)[1] / 2 - np.log(30 * 10 * 2)


def assert_posterior(found, tolerance):
    """The tolerance is in units of each parameter's spread."""
    for name, (mean, spread) in closed_form()[0].items():
        assert found[name] == pytest.approx((mean, spread), abs=tolerance * spread), name


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_fit_agrees_with_statsmodels(ranks):
    lines = run(example(ranks, "fit_with_gradient")).stdout.splitlines()
    found = {name: float(value) for name, value in map(str.split, lines)}
    table = pandas.read_csv(DATA / "randhie.csv").assign(intercept=1.0)
    wanted = sm.Poisson(table.pop("mdvis"), table).fit(disp=False)
    assert found == pytest.approx({"loglike": wanted.llf, **wanted.params}, abs=1e-5)


def test_emcee():
    assert_posterior(estimates(run(example(2, "sample_with_emcee"))), 0.15)


def test_dynesty():
    pytest.importorskip("dynesty", reason="deploy/test installs dynesty")
    found = estimates(run(example(2, "sample_with_dynesty")))
    assert_posterior(found, 0.2)
    assert found["log_evidence"][0] == pytest.approx(closed_form()[1], abs=0.8)


def test_nuts():
    for package in ("mici", "arviz_stats"):
        pytest.importorskip(package, reason=f"deploy/test installs {package}")
    job = run(example(1, "sample_with_nuts"))
    divergences, r_hat, size = (float(line.split()[-1]) for line in job.stdout.splitlines()[:3])
    assert (divergences, r_hat < 1.01, size > 400) == (0, True, True)
    assert_posterior(estimates(job), 0.15)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    job = run(example(1, "importance_sampling"), cwd=folder)
    return estimates(job), prodstream.load(folder / "samples.h5")


def test_importance_sampling(unbroken):
    found, _ = unbroken
    assert_posterior(found, 0.06)
    assert found["log_evidence"][0] == pytest.approx(closed_form()[1], abs=0.015)


@pytest.mark.parametrize("launched", [[], [aggregator()]], ids=["hosted", "launched"])
def test_importance_sampling_is_killed_and_resumes(tmp_path, unbroken, launched):
    found, whole = unbroken
    sampler = (sys.executable, "-B", "-c", WATCHED_SAMPLER)
    assert run((2, *sampler, 3), *launched, cwd=tmp_path, check=False).returncode != 0
    with pytest.warns(UserWarning, match="incomplete: 8000 states"):
        prodstream.load(tmp_path / "samples.h5")

    job = run((3, *sampler, 0), *launched, cwd=tmp_path)
    counts = [int(line.split()[1]) for line in job.stdout.splitlines() if line.startswith("comp")]
    assert 0 <= sum(counts) - (len(whole) - 8000) <= 16  # A resume checks a few stored states.
    assert estimates(job) == found
    assert prodstream.load(tmp_path / "samples.h5").to_pandas().equals(whole.to_pandas())


def test_a_finished_sample_grows_but_not_from_other_points(tmp_path, unbroken):
    _, whole = unbroken

    def sampler(old, new):
        source = (EXAMPLES / "importance_sampling.py").read_text()
        assert old in source
        return (
            2,
            sys.executable,
            "-B",
            "-c",
            f"import sys; sys.path += [{str(EXAMPLES)!r}]\n" + source.replace(old, new),
        )

    run(sampler("50 * SIZE", "2 * SIZE"), cwd=tmp_path)
    assert prodstream.load(tmp_path / "samples.h5").states == 8000
    other = run(sampler("default_rng(1)", "default_rng(2)"), cwd=tmp_path, check=False)
    assert other.returncode != 0
    assert "cannot resume" in other.stderr
    run(example(1, "importance_sampling"), cwd=tmp_path)
    assert prodstream.load(tmp_path / "samples.h5").to_pandas().equals(whole.to_pandas())
