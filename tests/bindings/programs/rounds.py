"""Checks Python's rounds against exact arithmetic, on three workers with no aggregator."""

import math
from fractions import Fraction

import numpy as np
import pytest

import exact
import prodstream
from mpi4py import MPI


def own(array, rank):
    """The second worker has no columns."""
    return array[..., [slice(0, 7), slice(0, 0), slice(7, None)][rank]]


def check_exactness(job, rank):
    random = np.random.default_rng(2)
    half = np.ldexp(random.normal(size=(60, 10)), random.integers(-500, 500, (60, 10)))
    rows = np.hstack([half, random.normal(size=(60, 3)), -half[:, ::-1]])
    sums = [float(sum(map(Fraction, row))) for row in rows.tolist()]
    assert job.allreduce(own(rows, rank), op="sum").to_double().tolist() == sums
    assert job.allreduce(own(rows, rank), op="log_product").log_abs.tolist() == sums

    vector = np.concatenate([half[0], [0.1, 0.2, 0.3], half[0, ::-1]])
    dots = [
        float(sum(Fraction(x) * Fraction(y) for x, y in zip(row, vector, strict=True)))
        for row in rows.tolist()
    ]
    assert job.dot(own(rows, rank), own(vector, rank), total_width=23).tolist() == dots
    assert job.dot(own(rows[5], rank), own(vector, rank)) == dots[5]


def check_options(job, rank):
    rows = np.random.default_rng(3).uniform(1e-90, 1e-80, (5, 12))
    weights = np.arange(12)
    for _ in range(2):  # The second round must see that the same array has changed.
        got = job.allreduce(
            own(rows, rank), weights=own(weights, rank), powers_of_two=[rank] * 5, total_width=12
        )
        expected = [exact.product(np.repeat(row, weights).tolist()) for row in rows]
        assert exact.pairs(got.records) == [(m, e + 3) for m, e in expected]
        assert got.outputs == {}
        weights += 1

    outputs = {"a": rank, "b": (1, "sum")}
    got = job.allreduce(np.full((2, rank + 1), 5), outputs=outputs)
    assert list(got.outputs) == ["a", "b"]
    assert got.to_double().tolist() == got.outputs["a"].to_double().tolist() == [125, 125]
    assert got.outputs["b"].to_double().tolist() == [15, 15]
    assert len(job.allreduce(np.ones((0, rank + 1)), outputs=outputs).outputs["b"]) == 0

    with pytest.raises(ValueError, match="add up to 3, but a row has 2"):
        job.allreduce([[1, 2]], outputs={"a": 3})
    with pytest.raises(ValueError, match=r"weights must have the shape \(2,\)"):
        job.allreduce([[1, 2]], weights=[1])
    with pytest.raises(TypeError, match="outputs must be a dict"):
        job.allreduce([[1, 2]], outputs=["a"])


def check_serve(job, rank):
    data = own(np.arange(10.0), rank)
    kept = []

    def terms(points):
        kept.append(points)
        return -((data - points[:, :1]) ** 2)

    with job.serve(terms, op="log_product", total_width=10, random=True) as loglike:
        assert (loglike is not None) == (rank == 0)
        if loglike:
            point = np.array([4.0, 0.0])
            assert loglike(point) == loglike(point) == loglike(4) == -85.0
            assert loglike([[4], [0]]).tolist() == [-85, -285]
            assert loglike([[4]]).shape == (1,)
            assert loglike(np.zeros((4000, 1))).tolist() == [-285] * 4000
            assert loglike.results([4]).to_double() == pytest.approx([math.exp(-85)])
            with pytest.raises(ValueError, match="shape"):
                loglike(np.zeros((1, 1, 1)))
    assert kept[3].tolist() == [[4], [0]]
    shapes = [points.shape for points in kept]
    assert shapes == [(1, 2), (1, 2), (1, 1), (2, 1), (1, 1), (4000, 1), (1, 1)]
    if loglike:
        with pytest.raises(prodstream.Error, match="inside `with"):
            loglike(4)

    outputs = {"value": 1, "slope": (1, "sum")}
    with job.serve(lambda points: points, outputs=outputs, weights=[2, -1]) as loglike:
        if loglike:
            assert loglike([2, 5]) == {"value": pytest.approx(math.log(64)), "slope": -15}
            assert loglike([[1, 5], [1, 6]])["slope"].tolist() == [-15, -18]


with prodstream.Job(MPI.COMM_WORLD) as job:
    for check in (check_exactness, check_options, check_serve):
        check(job, job.workers().rank)
print("all checks passed")
