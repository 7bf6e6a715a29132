"""A worker's mistake ends the job at once, with one message, and keeps the finished states."""

import pytest

import exact
import stored
from faulty import (
    aggregator,
    assert_one_message,
    attempt,
    first_states,
    mixture,
    mixture_grid,
    pushers,
    refuse,
    succeed,
    synthetic,
)

BLOCKS = ("--block-states", 100)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("skip", "skipped state 2000 and pushed state 2001"),
        ("repeat", "repeated state 1999"),
        ("short-row", "the row of state 2000 has 3 factors, but the width is 4"),
        ("close-early", "closed early, after 2000 of 4000 states"),
        ("open-twice", "opened stream 'second' while 'scan' was still open"),
        ("throw", "uncaught exception: the matrix is singular"),
        ("abort", "the input is not physical"),
    ],
)
def test_a_mistake_halfway_is_named_and_the_states_before_it_are_kept(output, mistake, message):
    programs = pushers(3, "--mistake", mistake), aggregator(output, *BLOCKS)
    ended = refuse(*programs, cwd=output.parent, saying=f"^rank 1: .*{message}")
    assert ended.returncode == 1
    assert not stored.complete(output)
    [kept] = stored.states(output)
    assert 1800 <= kept <= 2000
    exact.assert_made_up(exact.read_results(output), kept, 12)


def test_a_mistake_of_every_worker_is_told_once(output):
    programs = pushers(4, "--mistake", "throw", "--culprit", -1), aggregator(output)
    refuse(*programs, cwd=output.parent, saying="the matrix is singular")


@pytest.mark.parametrize(
    ("mistake", "logged", "caught"),
    [
        ("throw", "thrown out of stream 'scan' at state 2000", "the matrix is singular"),
        ("skip", "skipped state 2000", "rank 1: stream 'scan': skipped state 2000"),
    ],
)
def test_a_caught_exception_ends_the_job_and_the_program_has_its_say(
    output, mistake, logged, caught
):
    programs = pushers(3, "--mistake", mistake, "--catch"), aggregator(output)
    ended = refuse(*programs, cwd=output.parent, saying=f"^rank 1: .*{logged}")
    assert f"the program caught: {caught}" in ended.stdout


@pytest.mark.parametrize("mistake", ["exit", "crash"])
def test_a_worker_that_leaves_without_a_word_ends_the_job(output, whole, mistake):
    programs = pushers(3, "--mistake", mistake, "--delay-us", 500), aggregator(output, *BLOCKS)
    assert attempt(*programs, cwd=output.parent).returncode != 0
    resumed = succeed(pushers(2), aggregator(output, "--resume"), cwd=output.parent)
    assert first_states(resumed)[0] >= 1000
    stored.assert_same(output, whole(pushers(1)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--mistake", "other-states"), "rank 1 .* its number of states is 4001, not 4000"),
        (("--mistake", "other-op"), "rank 1 .* its operation is sum, not product"),
        (("--mistake", "other-fold"), "rank 1 .* its fold is off, not auto"),
        (("--mistake", "finish-at-once"), "rank 1 finished the job.*the same calls"),
        (("--total-width", 13), "add up to 12 over 2 ranks, but its total_width is 13"),
    ],
)
def test_workers_that_disagree_leave_no_file(output, arguments, message):
    refuse(pushers(2, *arguments), aggregator(output), cwd=output.parent, saying=message)
    assert not list(output.parent.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--mistake", "finish-while-open"), "finished while stream 'scan' was open"),
        (("--mistake", "finalize-while-open"), "finished while stream 'scan' was open"),
        (("--mistake", "same-name", "--streams", 2), "a stream named 'scan' already"),
    ],
)
def test_a_mistake_after_the_last_state_loses_none(output, whole, arguments, message):
    programs = pushers(2, "--culprit", -1, *arguments), aggregator(output)
    refuse(*programs, cwd=output.parent, saying=message)
    assert stored.contents(output) == whole(pushers(1))


@pytest.mark.parametrize("forgotten", [("no-close",), ("no-finish",), ("no-finish", "--catch")])
def test_a_forgotten_close_or_finish_is_made_up_for(output, whole, forgotten):
    succeed(pushers(2, "--mistake", *forgotten), aggregator(output), cwd=output.parent)
    stored.assert_same(output, whole(pushers(1)))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (synthetic(1), "rank 1.* the model 'synthetic', but rank 0 was given 'normal-mixture'"),
        (mixture(1, *mixture_grid(), column="eruptions"), "rank 1.* --column 'eruptions'"),
        (mixture(1, *mixture_grid(mu1="50:61:20")), "rank 1 .* parameter grid is .*mu1=50:61:20"),
        (mixture(1, "--grid", "mu1=1:2"), "rank 1: --grid 'mu1=1:2' is neither"),
        (pushers(1), "rank 0 runs a model and rank 1 pushes rows"),
    ],
)
def test_model_workers_that_disagree_are_named(output, other, message):
    ended = attempt(mixture(1, *mixture_grid()), other, aggregator(output), cwd=output.parent)
    assert_one_message(ended, message)


def test_slow_states_are_stored_as_they_come_by_default(output):
    # A block sized by memory alone would hold the first 16,384 states.
    slow = ("--states", 10**6, "--delay-us", 1000, "--mistake", "throw", "--at", 3000)
    refuse(pushers(2, *slow), aggregator(output), cwd=output.parent, saying="singular")
    [kept] = stored.states(output)
    assert kept > 1500


def test_a_second_job_is_refused(output):
    workers = pushers(2, "--mistake", "second-job", "--culprit", -1, "--catch")
    ended = attempt(workers, aggregator(output), cwd=output.parent)
    assert "open several streams on it" in ended.stdout
    assert stored.complete(output)


def test_help_on_a_launch_line_does_not_hang(output):
    ended = attempt(synthetic(2, "--help"), aggregator(output), cwd=output.parent)
    assert "--delay-us" in ended.stdout


def test_a_collective_on_the_world_after_finish_is_named(output):
    workers = pushers(2, "--mistake", "world-barrier", "--culprit", 0)
    refuse(workers, aggregator(output), cwd=output.parent, saying="MPI_Barrier on MPI_COMM_WORLD")
    assert stored.complete(output)
