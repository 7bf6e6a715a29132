"""twins.py LIBRARY: every call gives the same bits for that library's arrays as for NumPy's."""

import itertools
import sys

import libraries
import numpy as np
import pytest

import prodstream
from mpi4py import MPI

STATES, WIDTH = 40_001, 30
OUTPUTS = {"likelihood": 11, "none": 0, "score": (9, "sum"), "prior": (10, "log_product")}
library = libraries.BY_NAME[sys.argv[1]]()
put = library.put
rank = MPI.COMM_WORLD.rank
stream_names = (f"stream-{number}" for number in itertools.count())

random = np.random.default_rng(rank)
plain = random.uniform(0.1, 2, (STATES, WIDTH))
rows = plain.copy()
rows[::7] *= 10.0 ** random.integers(-300, 300, rows[::7].shape)  # These sums have extras.
rows[[1, 2, 3, 4], [0, 12, 25, 5]] = 0, np.inf, np.nan, -5e-324
powers = np.arange(STATES) % 3 * -400_000_000_000
points = np.arange(2.0 * STATES).reshape(STATES, 2)
weights = np.arange(WIDTH) % 7 - 2.0


def assert_same(got, wanted):
    assert got.outputs.keys() == wanted.outputs.keys()
    for one, other in [
        (got, wanted),
        *zip(got.outputs.values(), wanted.outputs.values(), strict=True),
    ]:
        for member in ("mantissa", "exponent", "log_abs"):
            np.testing.assert_array_equal(getattr(one, member), getattr(other, member))


def twins(call):
    """`call` gets the function that places its arrays."""
    assert_same(call(put), call(np.asarray))


def pushed(job, block, *more, **options):
    with job.open(next(stream_names), **options) as stream:
        stream.push_block(0, block, *more)
        return stream.sync()


def check_streams(job):
    for fold, weighed in [("off", None), ("on", None), ("on", weights), ("on", weights[::-1])]:
        options = {"fold": fold, "weights": weighed, "outputs": OUTPUTS, "parameters": ["x", "y"]}
        twins(lambda on, options=options: pushed(job, on(rows), on(powers), on(points), **options))

    def one_by_one(on):
        with job.open(next(stream_names), width=WIDTH) as stream:
            for state in range(9):
                stream.push(state, (on if state % 4 else np.asarray)(rows[state]), state - 3)
            stream.push_block(9, on(rows[:0]))
            stream.push_block(9, on(rows[9:99]))
            return stream.sync()

    twins(one_by_one)


def check_layouts(job):
    views = [
        lambda on: on(plain.astype(np.float32)),
        lambda on: on(plain.astype(np.float16)),
        lambda on: on((plain * 9).astype(np.int32)),
        lambda on: on(rows.T.copy()).T,
        lambda on: on(rows)[5::2, 3:20],
        lambda on: on(rows)[:, 1::3],
        lambda on: on(rows)[:, 4:5],
        lambda on: on(plain.reshape(1, -1)),
        lambda on: library.on_cpu(rows) if on is put else rows,
    ]
    if library.runs_backwards:
        views += [lambda on: on(rows)[::-1], lambda on: on(plain.astype(np.float16))[::-1, ::-2]]
    for view, fold in itertools.product(views, ["on", "off"]):
        options = {"width": view(np.asarray).shape[1], "fold": fold}
        assert_same(pushed(job, view(put), **options), pushed(job, view(np.asarray), **options))


def check_rounds(job):
    def on_first(on):
        return on if rank == 0 else np.asarray

    twins(lambda on: job.allreduce(on(rows), None, "product", OUTPUTS, on(weights), on(powers)))
    twins(lambda on: job.allreduce(on_first(on)(rows), op="sum"))
    twins(lambda on: job.allreduce(on(rows.ravel())[::3], STATES, op="log_product"))
    twins(lambda on: job.allreduce(on(rows[:5, : 3 * rank])))
    assert job.dot(put(plain[0]), put(plain[1])) == job.dot(plain[0], plain[1])

    def served(on):
        with job.serve(lambda at: on(rows[: len(at)] * at[:, :1]), outputs=OUTPUTS) as loglike:
            return loglike and loglike.results(on(points[1:5]))

    got, wanted = served(put), served(np.asarray)
    if rank == 0:
        assert_same(got, wanted)


def check_waiting(job):
    for scale in (2.0, 4.0):  # The first may wait for kernels to load.
        with library.side_stream():
            early = put(plain * scale)
            got = job.allreduce(early * library.slow_one())
        assert_same(got, job.allreduce(plain * scale))


def check_refusals(job):
    with job.open(next(stream_names), width=WIDTH) as stream:
        with pytest.raises(ValueError, match=r"shape \(states, 30\), not \(2, 3\)"):
            stream.push_block(0, put(np.ones((2, 3))))
        with pytest.raises(TypeError, match="not complex128"):
            stream.push_block(0, put(np.ones((2, WIDTH), complex)))
        if sys.argv[1] == "torch":
            with pytest.raises(ValueError, match="detach"):
                stream.push_block(0, put(plain).requires_grad_())
            with pytest.raises(TypeError, match="bfloat16"):
                stream.push_block(0, put(plain).bfloat16())
            assert_same(
                job.allreduce(put(plain * 1j).conj().imag, op="sum"),
                job.allreduce(-plain, op="sum"),
            )
    assert stream.outcome.summary.states == 0


def check_models():
    data = np.random.default_rng(9).uniform(0.5, 2, 2000)
    batches = []

    def whole(x, a):
        batches.append(len(a))
        return x * a

    def with_parts(on):
        def model(x, a):
            product = on(x * a)
            parts = {"fit": product, "host": x[:3] * a, "one": product[:, 7]}
            return parts, on(a[:, 0].astype(np.int64) * -(10**9))

        return {"function": model, "data": data[:40], "prior": lambda a: on(a / 3)}

    def scan(name, states, **options):
        grid = {"a": (1, 9, states)}
        prodstream.run_model(name=name, grid=grid, output="models.h5", **options)
        return prodstream.load("models.h5", name)

    def assert_same_scans(got, wanted):
        for one, other in [
            (got, wanted),
            *zip(got.outputs.values(), wanted.outputs.values(), strict=True),
        ]:
            np.testing.assert_array_equal(one.mantissa, other.mantissa)
            np.testing.assert_array_equal(one.exponent, other.exponent)

    wanted = scan("host", 6000, function=whole, data=data, shards=2)
    del batches[:]
    assert_same_scans(scan("gpu", 6000, function=whole, data=put(data), shards=2), wanted)
    sizes = set(MPI.COMM_WORLD.allreduce(batches[1:]))
    assert sizes <= {4**power for power in range(8)}, sizes
    outputs = {"fit": "product", "host": "sum", "one": "log_product"}
    for fold in ("on", "off"):
        options = {"outputs": outputs, "argv": ["model", "--fold", fold]}
        assert_same_scans(
            scan(f"gpu-{fold}", 5000, **with_parts(put), **options),
            scan(f"host-{fold}", 5000, **with_parts(np.asarray), **options),
        )


with prodstream.Job(MPI.COMM_WORLD, device="cpu", arguments=["--no-output"]) as own_job:
    for check in (check_streams, check_layouts, check_rounds, check_waiting, check_refusals):
        check(own_job)
        print(check.__name__, "passed", flush=True)
check_models()
print("all checks passed")
