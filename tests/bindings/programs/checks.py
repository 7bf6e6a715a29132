"""Checks the Python interface, as two workers and an aggregator."""

import gc
import tracemalloc

import numpy as np
import pytest

import exact
import prodstream
from mpi4py import MPI


def layouts(block):
    """The same numbers, in each form in which a program may hold them."""
    unaligned = np.zeros(block.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(block.shape)
    unaligned[:] = block
    read_only = block.copy()
    read_only.flags.writeable = False
    yield from (block, unaligned, read_only, block.tolist(), np.asfortranarray(block))
    yield from (block.astype(kind) for kind in ("f4", "f2", "i8", "u1", ">f8", ">i4"))
    yield np.repeat(block, 2, axis=1)[:, ::2]
    yield block[::-1].copy()[::-1]
    yield np.ma.masked_array(block)


def check_layouts(job):
    block = np.random.default_rng(1).integers(1, 200, (700, 100)).astype(np.float64)
    powers = np.arange(700, dtype=">i4")
    expected = [exact.product(2 * row) for row in block.tolist()]
    scaled = [(m, e + 2 * power) for power, (m, e) in enumerate(expected)]
    for index, rows in enumerate(layouts(block)):
        with job.open(f"s{index}", states=700, width=100, gather="all") as stream:
            stream.push(0, rows[0])
            stream.push(np.int32(1), rows[1], power_of_two=1)
            stream.push_block(2, rows[2:], powers[2:])
        assert exact.pairs(stream.outcome.results.records) == scaled, index
        assert exact.pairs(job.allreduce(rows).records) == expected, index
        assert job.dot(rows[0], rows[1]) == 2 * block[0] @ block[1], index


def check_copies(job):
    block = np.ones((20_000, 50))
    transposed = np.asfortranarray(block)
    with job.open("copies", states=40_000, width=50, gather="root") as stream:
        tracemalloc.start()
        stream.push_block(0, block)
        assert tracemalloc.get_traced_memory()[1] < 20_000
        stream.push_block(20_000, transposed)
        results = stream.close().results
        assert 20_000 < tracemalloc.get_traced_memory()[1] < block.nbytes / 4
        tracemalloc.stop()
    assert len(results) == (40_000 if job.workers().rank == 0 else 0)
    return results


def check_refusals(job):
    with pytest.raises(ValueError, match="op must be one of product, log_product, sum"):
        job.open(states=2, width=3, op="prod")
    with pytest.raises(TypeError):
        job.open(states=1e6, width=3)
    with job.open("refusals", states=2, width=3, op="sum") as stream:
        for shape in [(3, 2), (6,), (3,), (1, 2, 3), (2, 3, 1), ()]:
            with pytest.raises(ValueError, match=r"shape \(states, 3\)"):
                stream.push_block(0, np.ones(shape))
        for shape in [(1, 3), (3, 1), (2,), ()]:
            with pytest.raises(ValueError, match=r"shape \(3,\)"):
                stream.push(0, np.ones(shape))
        for row in ([1j, 1, 1], ["1", "2", "3"], [None, 1, 1]):
            with pytest.raises(TypeError, match=r"must hold numbers|missing values"):
                stream.push(0, row)
        with pytest.raises(ValueError, match="masked"):
            stream.push(0, np.ma.masked_equal([1, 2, 3], 2))
        with pytest.raises(OverflowError):
            stream.push(2**64, [1, 2, 3])
        with pytest.raises(TypeError, match="powers_of_two"):
            stream.push_block(0, np.ones((2, 3)), [0.5, 1])
        with pytest.raises(prodstream.Error, match="until it is closed"):
            _ = stream.outcome
        stream.push_block(0, [[1, 2, 3], [4, 5, 6]])
    summary = stream.outcome.summary
    assert (summary.states, summary.best_state, summary.best, summary.total) == (2, 1, 30, 42)

    with pytest.raises(ValueError, match="shape"):
        job.allreduce(np.ones(6))
    with pytest.raises(ValueError, match="shape"):
        job.allreduce(np.ones((3, 2)), 2)
    with pytest.raises(ValueError, match="shape"):
        job.dot(np.ones((2, 2)), np.ones((2, 2)))
    with pytest.raises(TypeError, match="mpi4py communicator"):
        prodstream.Job(0)


def check_rounds(job):
    width = 3 * job.workers().rank
    assert job.allreduce(np.full((2, width), -1e3), op="log_product").log_abs[1] == -3e3
    assert job.allreduce([1, 2, 3, 4], 2, prodstream.Op.sum).to_double().tolist() == [6, 14]
    assert job.dot([1e10, -(1e10 + 1)], [1e10, 1e10 - 1]) == 2
    with job.open("uneven", states=4, width=width, total_width=3) as stream:
        stream.push_block(0, np.full((4, width), 2))
    assert stream.outcome.summary.best == 8
    with job.open("powers", states=4, width=width) as stream:
        stream.push_block(0, np.full((4, width), 2), np.full(4, width))
    assert stream.outcome.summary.best == 64


def check_rows_are_the_programs_own(job):
    with job.open("lent", states=3000, width=2, gather="all") as stream:
        rows = [stream.row(state) for state in range(3000)]
        for state, row in enumerate(rows):
            row[:] = state, 1
        for state, row in enumerate(rows):
            stream.push(state, row)
            row[:] = 0
    assert stream.outcome.results.to_double().tolist() == [state**2 for state in range(3000)]
    assert stream.outcome.outputs == {}


with prodstream.Job(MPI.COMM_WORLD) as job:
    assert job.aggregator().rank == 2
    check_layouts(job)
    results = check_copies(job)
    check_refusals(job)
    check_rounds(job)
    check_rows_are_the_programs_own(job)
    comm = job.workers()

# Gathered results and the communicator outlive their stream and job.
del job
newer = prodstream.Job(comm)
gc.collect()
assert (results.to_double() == 1).all()
assert comm.allreduce(1) == 2
print("all checks passed")
