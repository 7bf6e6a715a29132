"""Finished work reaches the journal by the clock, and a job of many streams logs briefly."""

import pytest

import stored
from faulty import aggregator, pushers, succeed, until_stored
from running import Running


@pytest.mark.parametrize("layout", ["one group", "nodes of 2"], indirect=True)
@pytest.mark.usefixtures("layout")
def test_costly_states_after_cheap_ones_are_stored_as_they_come(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job, job.open(states=10**6, width=1) as stream:
            for state in range(20_060):
                if state >= 20_000:
                    time.sleep(0.05)
                stream.push(state, [2.0])
            time.sleep(3600)
        """
    with Running(script(3, text), aggregator(output), cwd=output.parent) as job:
        until_stored(job, output, 20_041)


def test_a_job_of_many_streams_logs_briefly(output):
    ended = succeed(pushers(2, "--states", 10, "--streams", 300, "-o", output), cwd=output.parent)
    assert stored.states(output) == [10] * 300
    assert len(ended.stderr.splitlines()) < 120
    assert "of the 300 streams were too short to be logged" in ended.stderr
