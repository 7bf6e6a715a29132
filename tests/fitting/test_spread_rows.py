"""Likelihoods whose rows are spread over a job's workers."""

import sys
import textwrap

import pytest

from faulty import attempt, succeed
from launch import ROOT, aggregator, run

START = f"""
import pickle, sys
sys.path.append({str(ROOT / "tests" / "support")!r})
import prodstream
import mass_peak, numpy as np, pytest
from mass_peak import BOUNDS, START, bits_of, density
from mpi4py import MPI

masses = mass_peak.masses(np.random.default_rng(1), 5000)
whole = prodstream.Likelihood(density, masses, start=START, bounds=BOUNDS, comm=MPI.COMM_SELF)

def spread(job, rows=masses):
    # The first of several workers has no rows.
    comm = job.workers()
    share = np.split(rows, [0, *range(1234, 5000, 1500)][: comm.size - 1])[comm.rank]
    return prodstream.Likelihood(density, share, start=START, bounds=BOUNDS, job=job)
"""


def workers(count, folder, script):
    (folder / "fit.py").write_text(START + textwrap.dedent(script))
    return count, sys.executable, "fit.py"


@pytest.mark.parametrize(("count", "node_size", "launched"), [(1, 1, 0), (4, 4, 0), (4, 1, 1)])
def test_ranks_do_not_change_a_fit(tmp_path, count, node_size, launched):
    script = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            like = spread(job)
            assert bits_of(like) == bits_of(whole)
            assert bits_of(like + like) == bits_of(whole + whole)
            assert like.fit().interval("width") == whole.fit().interval("width")
            grid = {"mass": (90, 92, 3)}
            assert like.profile(grid).log_abs.tolist() == whole.profile(grid).log_abs.tolist()
            with pytest.raises(ValueError, match="give comm= and not job="):
                like.bootstrap(10, seed=1)
            with job.serve(like) as served:
                if served is not None:
                    assert bits_of(pickle.loads(pickle.dumps(served))) == bits_of(whole)
                    print("served")
            assert bits_of(like) == bits_of(whole)
    """
    programs = [workers(count, tmp_path, script), *[aggregator()] * launched]
    ended = run(*programs, cwd=tmp_path, env={"PRODSTREAM_NODE_SIZE": str(node_size)})
    assert ended.stdout.count("served") == 1


def test_mistakes_are_raised_on_every_worker_and_a_new_job_can_follow(tmp_path):
    script = """
        def raises(pattern):
            return pytest.raises((prodstream.Error, NameError), match=pattern)

        with raises("gave the likelihood the same rows"), prodstream.Job(MPI.COMM_WORLD) as job:
            prodstream.Likelihood(density, masses, start=START, job=job)
        with raises("row 4000.* holds a NaN"), prodstream.Job(MPI.COMM_WORLD) as job:
            spread(job, np.where(np.arange(5000) == 4000, np.nan, masses))
        with raises("at another point"), prodstream.Job(MPI.COMM_WORLD) as job:
            spread(job)([0.5, 90 + job.workers().rank, 2, 0.05])
        with raises("disagree"), prodstream.Job(MPI.COMM_WORLD) as job:
            [spread(job), spread(job, masses + 1)][job.workers().rank % 2](START)
        with raises("typo"), prodstream.Job(MPI.COMM_WORLD) as job, job.serve(spread(job)) as like:
            if like is not None:
                typo
        with prodstream.Job(MPI.COMM_WORLD) as job:
            assert bits_of(spread(job)) == bits_of(whole)
    """
    succeed(workers(3, tmp_path, script), cwd=tmp_path)


def test_a_call_on_one_worker_alone_ends_the_job(tmp_path):
    script = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            like = spread(job)
            if job.workers().rank == 0:
                like.fit()
    """
    ended = attempt(workers(2, tmp_path, script), cwd=tmp_path)
    assert ended.returncode != 0
    assert "finish" in ended.stderr


def test_a_cpp_fit_has_the_same_bits_on_any_ranks():
    lines = run((3, "spread-fit")).stdout.splitlines()
    assert (lines.count("equal together"), lines.count("equal served")) == (3, 1)
