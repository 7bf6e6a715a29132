"""An error goes back to the caller wherever all workers can be told, and a new job can follow."""

import subprocess
import sys

import pytest

import launch
import prodstream
from launch import aggregator

LAYOUTS = {"alone": (1, []), "hosted": (3, []), "launched": (2, [aggregator("--device", "cpu")])}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_host_of_a_c_library_outlives_its_failures(tmp_path, layout):
    count, others = LAYOUTS[layout]
    job = launch.run((count, "guest-library"), *others, cwd=tmp_path)
    assert job.stdout.count("the host lives") == count
    assert job.stderr.count("error:") == 3 and "info:" not in job.stderr
    assert prodstream.load(tmp_path / "scan.h5").value.tolist() == [2**count] * 10


def test_a_launched_aggregator_whose_last_job_failed_exits_with_1(tmp_path):
    job = launch.run((2, "guest-library", "no-more"), aggregator(), cwd=tmp_path, check=False)
    assert (job.returncode, job.stdout.count("the host lives")) == (1, 2)
    with pytest.warns(UserWarning, match="incomplete"):
        assert len(prodstream.load(tmp_path / "scan.h5")) == 6


def test_cpp_scans_on_their_own_communicators_fail_and_resume(tmp_path):
    job = launch.run((4, "guest-scopes", "pairs"), cwd=tmp_path)
    assert job.stdout.count("(a=7): no convergence") == 4
    for pair in 0, 1:
        wanted = [(pair + 1) * a for a in range(1, 10)]
        assert prodstream.load(tmp_path / f"pair{pair}.h5").value.tolist() == wanted


def test_an_exception_that_leaves_serve_reaches_the_serving_workers():
    printed = launch.run((3, "guest-scopes", "serve")).stdout
    assert printed.count("caught: the optimiser gave up") == 1
    assert printed.count("caught: rank 0: an exception was thrown out") == 2


def test_a_failure_that_only_a_destructor_sees_is_in_the_exit_status():
    job = launch.run((1, "guest-scopes", "dropped-stream"), check=False)
    assert job.returncode == 1 and "closed early, after 1 of 2 states" in job.stderr


MISTAKES = """
    def job(**options):
        return prodstream.Job(world, "pushed.h5", **options)

    def raises(kind, match):
        # The culprit gets its own exception, and the others an Error that quotes it.
        return pytest.raises((kind, prodstream.Error), match=match)

    def is_last(job):
        return job.workers().rank == job.workers().size - 1

    with raises(NameError, "misspelt"), job() as j, j.serve(lambda p: p) as loglike:
        loglike([1.0])
        misspelt
    with raises(KeyError, "no such point"), job() as j:
        with j.serve(lambda p: {}["no such point"] if is_last(j) else p) as loglike:
            loglike([1.0])
    with raises(prodstream.Error, "weight of factor 0 is 0.5"), job() as j:
        j.open(states=1, weights=[0.5 if is_last(j) else 1])
    with raises(prodstream.Error, "its total_width is 99"), job() as j:
        j.allreduce([[1.0]], total_width=99)
    with raises(ZeroDivisionError, "division"), job() as j, j.open(states=10**6, width=1) as stream:
        for state in range(10**6):
            stream.push(state, [2 if state < 500 or not is_last(j) else 1 / 0])
    with pytest.warns(UserWarning, match="incomplete"):
        assert len(prodstream.load("pushed.h5")) == 500
    with raises(prodstream.Error, "exists already|unfinished run"), job() as j:
        j.open(states=1, width=1)
    with job(overwrite=True) as j, j.open(states=1, width=1, gather="all") as stream:
        stream.push(0, [3])
    assert float(stream.outcome.results[0]) == 3 ** j.workers().size
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_python_jobs_follow_each_others_failures(ranks, layout):
    count, others = LAYOUTS[layout]
    ranks(count, MISTAKES, *others)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_failed_scan_is_raised_on_all_ranks_and_spares_the_earlier_ones(ranks, tmp_path, layout):
    count, others = LAYOUTS[layout]
    text = """
        def failing(x, mu):
            if (mu == 3000).any():
                raise RuntimeError("no convergence")
            return parabola(x, mu)

        first = scan(1, name="first")
        with pytest.raises(prodstream.Error, match="missing.csv"):
            prodstream.run_model(parabola, data="missing.csv", grid={"mu": 1}, output="scan.h5")
        with pytest.raises(prodstream.Error, match="state 3000 .*no convergence"):
            scan(2, failing, points=4000, name="second")
        second = scan(2, points=4000, name="second", resume=True)
        assert (first.best.state, second.best.state, len(second)) == (1, 2, 4000)
    """
    ranks(count, text, *others)
    assert prodstream.streams(tmp_path / "scan.h5") == ["first", "second"]


def test_workers_that_are_slow_to_reach_a_failing_call_are_waited_for(ranks):
    text = """
        job = prodstream.Job(world)
        time.sleep(4 * (world.rank == 2))  # Longer than a rank that may be elsewhere is given.
        with pytest.raises(prodstream.Error, match="rank 1: .*is 0.5"):
            job.open(states=1, weights=[0.5 if world.rank == 1 else 1])
    """
    ranks(3, text)


def test_a_test_run_with_an_expected_failure_passes(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import prodstream, pytest\n"
        "from mpi4py import MPI\n"
        "def test_unfinished_job(): assert prodstream.Job(MPI.COMM_WORLD).dot([2], [3]) == 6\n"
        "@pytest.mark.xfail\n"
        "def test_known_fault(): raise ValueError\n"
    )
    line = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    subprocess.run(
        line, cwd=tmp_path, env=launch.environment(), check=True, timeout=launch.HANG_SECONDS
    )


def test_an_exception_that_ends_a_lone_program_stores_its_states(serial, tmp_path):
    text = """
        from mpi4py import MPI
        stream = prodstream.Job(MPI.COMM_WORLD, "scan.h5").open(states=9, width=1)
        stream.push_block(0, np.ones((4, 1)))
        raise KeyError("lost")
    """
    log = serial(text, status=1).stderr
    assert "error: rank 0: KeyError: 'lost'" in log and "MPI_ABORT" not in log
    with pytest.warns(UserWarning, match="incomplete"):
        assert len(prodstream.load(tmp_path / "scan.h5")) == 4
