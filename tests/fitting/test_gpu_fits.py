"""A likelihood has the CPU's bits on a GPU."""

from pathlib import Path

import mass_peak
import numpy as np
import pytest
from mass_peak import bits_of
from random_formulas import RECORDED, random_formula

from prodstream import Likelihood

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs a GPU")
DEVICES = ("gpu", "cpu")


def test_a_fit_and_its_studies():
    def numbers_on(device):
        like = mass_peak.likelihood(300_001, device=device)
        points = [*mass_peak.TRUTH.values()] * np.random.default_rng(1).uniform(0.9, 1.1, (70, 4))
        toys = like.toys(lambda rng: mass_peak.masses(rng, rng.poisson(900)), 20, seed=1)
        studies = like.bootstrap(5, seed=1), like.profile({"mass": (90, 92, 3)}), toys
        gradients = like.value_and_gradient(points)[1]
        return bits_of(like), gradients.tolist(), [scan.log_abs.tolist() for scan in studies]

    assert numbers_on("gpu") == numbers_on("cpu")


def test_refits_in_several_groups_at_once():
    likes = (mass_peak.likelihood(1500, device=device, threads=4) for device in DEVICES)
    gpu, cpu = (like.bootstrap(3000, seed=1, quiet=True) for like in likes)
    for name, output in cpu.outputs.items():
        np.testing.assert_array_equal(gpu.outputs[name].log_abs, output.log_abs)


@pytest.mark.parametrize("points", [1, 7, 20, 150, 2000])
def test_each_way_to_merge_the_chunks(points):
    likes = (mass_peak.likelihood(40_001, device=device) for device in DEVICES)
    at = [*mass_peak.TRUTH.values()] * np.random.default_rng(1).uniform(0.9, 1.1, (points, 4))
    np.testing.assert_array_equal(*(like.hessian(at) for like in likes))


@pytest.mark.parametrize("seed", range(4))
def test_the_derivatives_of_a_random_graph(seed):
    formula, rng = random_formula(seed), np.random.default_rng(seed)
    x, points = rng.normal(size=10_007), rng.normal(size=(3, 3))

    def density(x, a, b, c):
        return formula(RECORDED, x, a, b, c)

    start = dict(zip("abc", points[0], strict=True))
    both = (Likelihood(density, x, start=start, op="log_product", device=d) for d in DEVICES)
    np.testing.assert_array_equal(*(like.hessian(points) for like in both))


@pytest.mark.parametrize("covariates", [3, 64])
def test_a_weighted_regression(covariates):
    rng = np.random.default_rng(1)
    data = {"X": rng.normal(size=(20_003, covariates)), "y": rng.poisson(2, 20_003)}
    options = {"start": {"beta": np.zeros(covariates)}, "weights": rng.random(20_003)}

    def poisson(data, beta):
        return data["y"] * (data["X"] @ beta) - np.exp(data["X"] @ beta)

    gpu, cpu = (Likelihood(poisson, data, op="log_product", device=d, **options) for d in DEVICES)
    assert bits_of(gpu) == bits_of(cpu)


def test_terms_of_every_size_and_impossible_points():
    x = np.ldexp(1.5, np.random.default_rng(1).integers(-900, 900, 50_000))
    points = [[1], [1e-200], [1e200], [-1]]
    options = {"start": {"a": 1}, "op": "log_product"}
    both = (Likelihood(lambda x, a: -np.sqrt(a) * x, x, device=d, **options) for d in DEVICES)
    np.testing.assert_array_equal(*(like(points) for like in both))


def test_powers_of_zero_and_negative_rows_leave_the_fast_path():
    x = np.random.default_rng(1).choice([2.0, 0.5, 0, -0.25], 3001, p=[0.9, 0.09, 0.005, 0.005])

    def density(x, a, b, c):
        return np.exp(-a * x) * (b * x) ** c + np.exp(-x / b)

    both = (Likelihood(density, x, start={"a": 1, "b": 2, "c": 4}, device=d) for d in DEVICES)
    gpu, cpu = (like.value_and_gradient([[1, 2, 4], [1, 1, 3]]) for like in both)
    assert np.isfinite(cpu[1][:, :2]).all()
    np.testing.assert_array_equal(np.column_stack(gpu), np.column_stack(cpu))
