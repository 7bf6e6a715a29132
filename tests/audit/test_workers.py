"""A state must come out the same on each worker."""

import numpy as np
import pytest

import prodstream
from launch import aggregator, run

MODEL = """
rank = MPI.COMM_WORLD.rank
x = np.linspace(0, 1, 50)
def meet():
    '''Neither worker finishes the scan before the other has begun.'''
    open(f"began{rank}", "w").close()
    while not all(os.path.exists(f"began{each}") for each in (0, 1)):
        time.sleep(0.001)
def model(x, mu):
    meet()
    time.sleep(1e-4 * len(mu))
    terms = -((x - mu) ** 2)
    return BODY
prodstream.run_model(model, data=x, grid={"mu": (0, 1, 5001)}, **{"op": "log_product", **OPTIONS})
"""


def scan(python, output, body, options=None, status=0):
    text = MODEL.replace("BODY", body).replace("OPTIONS", repr(options or {}))
    return python(text, ranks=2, beside=[aggregator("-o", output)], status=status)


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("terms + np.where(x == 0, -1e18, 1e-3 * rank)", {}),
        ("np.where(abs(mu - 0.23) < 0.02, terms + rank, -np.inf)", {}),
        ("{'fit': terms, 'more': terms + rank}", {"outputs": ["fit", "more"], "shards": 2}),
    ],
    ids=["drowned", "narrow", "second output of shards"],
)
def test_workers_that_differ_are_refused(python, output, body, options):
    job = scan(python, output, body, options, status=1)
    assert "the model is not the same on all workers" in job.stderr
    assert "on rank 0" in job.stderr and "on rank 1" in job.stderr


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("terms * (1 + 1e-14 * rank)", {}),
        ("np.float32(terms) * np.float32(1 + 2e-7 * rank)", {}),
        ("terms + rank", {"random": True}),
    ],
    ids=["double", "float", "random"],
)
def test_last_digits_may_differ(python, output, body, options):
    scan(python, output, body, options)
    assert prodstream.load(output).complete


def test_the_same_in_cpp(tmp_path):
    job = run((2, "careless-models", "rank", 2500, 10_000_000), cwd=tmp_path, check=False)
    assert job.returncode == 1 and "not the same on all workers" in job.stderr


def test_nobody_waits_for_the_probes_of_a_stalled_worker(python, output):
    text = """
        def model(mu):
            while MPI.COMM_WORLD.rank == 0 and not os.path.exists("scan.h5"):
                time.sleep(0.01)
            return mu[:, 0]
        prodstream.run_model(model, grid={"mu": (1, 100, 100)})
    """
    python(text, ranks=2, beside=[aggregator("-o", output)])
    np.testing.assert_array_equal(prodstream.load(output).value, np.arange(1, 101))
