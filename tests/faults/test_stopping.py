"""SIGUSR1 to the launcher stores what is finished, and the job exits with 75."""

import signal

import pytest

import launch
import stored
from faulty import SMALL_BLOCKS, aggregator, first_states, pushers, succeed, synthetic, until_stored
from running import Running

SLOW = ("--delay-us", 2000)


def stop(workers, output):
    with Running(workers, aggregator(output), cwd=output.parent) as job:
        until_stored(job, output, 100)
        job.launcher.send_signal(signal.SIGUSR1)
        ended = job.wait()
    assert ended.returncode == 75, ended.stderr
    assert not stored.complete(output)
    return ended


@pytest.mark.parametrize(
    ("workers", "suffix"), [(pushers(3), ".h5"), (synthetic(2, "--count", 4000), ".csv")]
)
def test_a_stopped_job_goes_on_where_it_was(tmp_path, whole, workers, suffix):
    output = tmp_path / f"out{suffix}"
    assert not launch.events(stop((*workers, *SLOW), output).stderr, "failure")
    kept = stored.states(output)
    assert 0 < kept[0] < 4000
    stored.assert_part_of(output, whole(workers, suffix))
    assert first_states(succeed(workers, aggregator(output, "--resume"), cwd=tmp_path)) == kept
    stored.assert_same(output, whole(workers, suffix))


@pytest.mark.parametrize("then", ["stay", "quit"])
def test_the_programs_own_handler_runs(output, then):
    ended = stop(pushers(3, "--handler", then, *SLOW), output)
    assert ended.stdout.count("the program's own handler ran") == 3


def test_workers_do_not_die_of_the_signal(output, whole):
    with Running(
        pushers(2, "--delay-us", 200), aggregator(output, *SMALL_BLOCKS), cwd=output.parent
    ) as job:
        until_stored(job, output, 100)
        job.signal(0, signal.SIGUSR1)
        assert job.wait().returncode == 0
    stored.assert_same(output, whole(pushers(1)))
