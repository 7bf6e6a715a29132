"""A rank that stands still: memory stays flat, the log names it, and the job goes on or ends."""

import re
import signal
import time

import pytest

import exact
import stored
from faulty import SMALL_BLOCKS, aggregator, assert_one_message, pushers, synthetic, until_stored
from running import Running, cpu_seconds, peak_memory

MIB = 1 << 20


@pytest.mark.parametrize(
    ("rank", "message"),
    [(1, "for the block .* of rank 1"), (-1, "the aggregator itself stood still")],
)
def test_a_stop_that_is_long_enough_for_a_warning(output, rank, message):
    # Unchecked, a worker would queue these 400 MB during the stop.
    workers = pushers(2, "--states", 500_000, "--width", 200, "--fold", 2)
    with Running(workers, aggregator(output), cwd=output.parent) as job:
        until_stored(job, output, 10_000)
        job.signal(rank, signal.SIGSTOP)
        before = [peak_memory(job.pid(each)) for each in range(3)]
        if rank == -1:
            time.sleep(2.5)  # It tells of a stop of over 2 s, but only afterwards.
        else:
            job.until(lambda: re.search(message, job.log()))
        growth = [peak_memory(job.pid(each)) - before[each] for each in range(3)]
        job.signal(rank, signal.SIGCONT)
        assert job.wait().returncode == 0
        assert any(re.search(message, entry["message"]) for entry in job.events("stall"))
    assert max(growth) < 4 * MIB
    exact.assert_made_up(exact.read_results(output), 500_000, 200)


def test_the_aggregator_idles_while_workers_compute(output, whole):
    workers = pushers(2, "--mistake", "await-gate", "--culprit", -1)
    with Running(workers, aggregator(output, *SMALL_BLOCKS), cwd=output.parent) as job:
        until_stored(job, output, 1500)
        before, start = cpu_seconds(job.pid(-1)), time.monotonic()
        job.until(lambda: "a collective on MPI_COMM_WORLD" in job.log())
        share = (cpu_seconds(job.pid(-1)) - before) / (time.monotonic() - start)
        output.with_name("gate").touch()
        assert job.wait().returncode == 0
    print(f"the idle aggregator takes {share:.1%} of a core")
    assert share < 0.1
    stored.assert_same(output, whole(pushers(1)))


def test_a_stalled_model_workers_work_goes_to_others(output, whole):
    model = ("--count", 20_000, "--shards", 2)
    workers = synthetic(3, *model, "--delay-us", 150)
    with Running(workers, aggregator(output), cwd=output.parent) as job:
        until_stored(job, output, 500)
        job.signal(1, signal.SIGSTOP)
        job.until(lambda: "the results are stored" in job.log())
        assert job.events("stall")[-1]["ranks"] == [1] and stored.complete(output)
        job.signal(1, signal.SIGCONT)
        ended = job.wait()
        assert ended.returncode == 0, ended.stderr
    stored.assert_same(output, whole(synthetic(1, *model)))


def test_a_worker_that_stays_silent_past_the_patience_ends_the_job(output, whole):
    model = ("--count", 20_000, "--shards", 2)
    workers = synthetic(3, *model, "--delay-us", 150)
    with Running(workers, aggregator(output, "--patience", 1), cwd=output.parent) as job:
        until_stored(job, output, 500)
        job.signal(1, signal.SIGSTOP)
        assert_one_message(job.wait(), "^rank 1 stayed silent .* The results are stored")
    stored.assert_same(output, whole(synthetic(1, *model)))


def test_a_model_worker_that_wakes_up_late_changes_nothing(output, whole):
    model = ("--count", 20_000, "--shards", 2)
    workers = synthetic(3, *model, "--delay-us", 50)
    with Running(workers, aggregator(output), cwd=output.parent) as job:
        until_stored(job, output, 500)
        job.signal(0, signal.SIGSTOP)
        until_stored(job, output, 15_000)
        job.signal(0, signal.SIGCONT)
        ended = job.wait()
    assert ended.returncode == 0 and "the job is ended" not in ended.stderr
    stored.assert_same(output, whole(synthetic(1, *model)))
