"""Under Open MPI 5's --with-ft ulfm a job outlives its processes."""

import re
import signal

import pytest

import launch
import stored
from faulty import aggregator, pushers, succeed, synthetic, until_stored
from running import Running

pytestmark = pytest.mark.skipif(
    launch.mpi_family() != "openmpi5", reason="--with-ft ulfm takes Open MPI 5"
)
MODEL = ("--count", 20_000, "--shards", 3)


def start(workers, output, *flags):
    flags = ["--with-ft", "ulfm", "--mca", "mpi_ft_enable", "1", *flags]
    return Running(workers, aggregator(output), cwd=output.parent, flags=flags)


@pytest.mark.parametrize("flags", [[], launch.tcp_flags()], ids=["shared-memory", "tcp"])
def test_killed_model_workers_cost_only_their_unfinished_work(output, whole, flags):
    with start(synthetic(4, *MODEL, "--delay-us", 100), output, *flags) as job:
        for rank, states in ((0, 1000), (2, 8000)):
            until_stored(job, output, states)
            job.signal(rank, signal.SIGKILL)
        job.until(lambda: job.events("results"))
        ended = job.wait()
        assert [entry["rank"] for entry in job.events("lost")] == [0, 2]
        assert ended.returncode == 0 and not job.events("failure"), ended.stderr
    stored.assert_same(output, whole(synthetic(1, *MODEL)))


def test_a_worker_killed_while_the_result_is_written_does_not_hold_the_job(tmp_path):
    output = tmp_path / "out.csv"
    with start(synthetic(3, "--count", 2_000_000, "--width", 2), output) as job:
        job.pid(1)
        job.until(tmp_path.joinpath("out.csv.partial").exists)
        job.signal(1, signal.SIGKILL)
        assert job.wait().returncode == 0
    assert stored.complete(output)


@pytest.mark.parametrize(
    ("workers", "victims", "message"),
    [
        (pushers(3), [1], "rank 1 .*(has died|failed)"),
        (synthetic(2, "--count", 4000), [0, 1], "has died, and the job cannot go on"),
        (synthetic(2, "--count", 4000), [-1], "the aggregator, rank 2, is gone"),
        (pushers(2), [-1], "the aggregator, rank 2, is gone"),
    ],
    ids=["a-pusher", "every-model-worker", "a-models-aggregator", "the-pushers-aggregator"],
)
def test_a_death_that_nobody_can_make_up_for_ends_the_job(output, whole, workers, victims, message):
    with start((*workers, "--delay-us", 2000), output) as job:
        until_stored(job, output, 100)
        for rank in victims:
            job.signal(rank, signal.SIGKILL)
        ended = job.wait()
    assert re.search(message, ended.stderr), ended.stderr
    succeed(workers, aggregator(output, "--resume"), cwd=output.parent)
    stored.assert_same(output, whole(workers))
