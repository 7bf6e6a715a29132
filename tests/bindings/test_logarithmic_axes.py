"""The spacing of a grid changes how it is drawn, but not its posterior."""

import numpy as np
import pytest

from prodstream import Op, Results, Scan
from prodstream._plot.scan import draw_scan

X = np.array([1.2, -0.7, 2.1, -1.5, 0.4, 0.9])
MEANS = np.linspace(-2, 3, 41)


def scan_of(axes, as_table=False):
    points = dict(zip(axes, map(np.ravel, np.meshgrid(*axes.values(), indexing="ij")), strict=True))
    mu, sigma = points["mu"][:, None], np.abs(points["sigma"][:, None])
    results = Results.from_double((np.exp(-0.5 * ((X - mu) / sigma) ** 2) / sigma).prod(axis=1))
    grid = {} if as_table else axes
    return Scan("scan", Op.product, len(results), results, points, grid, {"model": "normal"})


@pytest.mark.parametrize("ends", [(0.2, 60), (60, 0.2), (-60, -0.2)])
def test_a_posterior_does_not_depend_on_the_spacing(ends):
    even = scan_of({"mu": MEANS, "sigma": np.linspace(*ends, 2001)})
    scan = scan_of({"sigma": np.geomspace(*ends, 301), "mu": MEANS})
    mean = even.marginal("sigma") @ even.values_of("sigma")
    assert scan.marginal("sigma") @ scan.values_of("sigma") == pytest.approx(mean, rel=1e-5)
    assert scan.weights() @ scan.parameters["sigma"] == pytest.approx(mean, rel=1e-5)
    assert scan.marginal("mu") == pytest.approx(even.marginal("mu"), rel=1e-5)
    assert np.exp(scan.log_marginal("sigma")) == pytest.approx(scan.marginal("sigma"), rel=1e-12)


def test_the_states_of_a_table_count_alike():
    scan = scan_of({"mu": MEANS, "sigma": np.geomspace(0.2, 60, 31)}, as_table=True)
    assert scan.weights() == pytest.approx(scan.value / scan.value.sum())


@pytest.mark.parametrize(
    ("sigma", "as_table", "scale"),
    [
        (np.geomspace(0.1, 1000, 31), False, "log"),
        (np.geomspace(0.1, 1000, 31), True, "log"),
        (np.geomspace(3, 1, 31), False, "log"),
        (np.geomspace(-1000, -0.1, 31), False, "symlog"),
        (np.linspace(0.1, 1000, 31), False, "linear"),
    ],
)
def test_an_axis_is_drawn_on_its_own_scale(sigma, as_table, scale):
    scan = scan_of({"mu": MEANS, "sigma": sigma}, as_table)
    mu, pair, profile, _key = draw_scan(scan).axes
    assert [mu.get_xscale(), pair.get_xscale(), profile.get_yscale()] == ["linear"] * 3
    assert [pair.get_yscale(), profile.get_xscale()] == [scale] * 2
    assert profile.get_xlim() == pytest.approx((sigma.min(), sigma.max()))
    pair = draw_scan(scan, ["sigma", "mu"]).axes[1]
    assert (pair.get_xscale(), pair.get_yscale()) == (scale, "linear")
