"""Rounds in C++: through shared memory, over MPI between groups, and both at once."""

import re
import signal

import pytest

from faulty import until_stored
from launch import BIN, NO_GRACE, aggregator, events, mpi_family, run, tcp_flags
from running import Running

ONE_GROUP, PAIRS, SINGLES = {}, {"PRODSTREAM_GROUP_SIZE": "2"}, {"PRODSTREAM_NODE_SIZE": "1"}


def digests(job, ranks):
    found = re.findall(r"digest (\d+)", job.stdout)
    assert len(found) == ranks
    return set(found)


@pytest.mark.parametrize("ranks", [1, 2, 7])
def test_every_grouping_gives_every_rank_the_same_right_bits(ranks):
    seen = set()
    for groups in (ONE_GROUP, PAIRS, SINGLES, {"PRODSTREAM_GROUP_SIZE": "3"})[: 2 * ranks - 1]:
        job = run((ranks, "rounds-checks"), env=groups)
        seen |= digests(job, ranks)
        if groups is SINGLES:  # The checks of traffic did see it.
            assert int(re.search(r"sent (\d+)", job.stdout)[1]) >= 32 * 10_000 * (ranks - 1)
    assert len(seen) == 1


def test_over_tcp_and_beside_an_aggregator():
    programs = (2, "rounds-checks"), aggregator("--device", "cpu"), (3, "rounds-checks")
    assert len(digests(run(*programs, flags=tcp_flags(), env=PAIRS), 5)) == 1


@pytest.mark.skipif(mpi_family() == "mpich", reason="UCX cannot start without shared memory")
def test_a_group_with_no_shared_memory_does_without():
    preload = f"LD_PRELOAD={BIN.parent / 'lib' / 'libno-shared-memory.so'}"
    lacking = (2, "env", preload, "rounds-checks")
    assert len(digests(run(lacking, (2, "rounds-checks"), env=PAIRS), 4)) == 1


@pytest.mark.parametrize("groups", [ONE_GROUP, SINGLES])
def test_pushed_states_are_stored_while_the_program_takes_rounds(tmp_path, groups):
    worker = (2, "rounds-beside-streams", tmp_path / "scan.h5")
    with Running(worker, cwd=tmp_path, env=NO_GRACE | groups) as job:
        until_stored(job, tmp_path / "scan.h5", 5)
        job.signal(0, signal.SIGKILL)
        job.wait()
    resume = aggregator("-o", tmp_path / "scan.h5", "--resume", "--log-format", "json")
    resumed = run((2, "push-driver", "--states", 1000, "--widths", "1,1"), resume, check=False)
    assert events(resumed.stderr, "open")[0]["first_state"] == 5


def refused(mistake, groups=ONE_GROUP, before=1, others=()):
    job = run((3, "rounds-mistakes", mistake, before), *others, env=groups, check=False)
    assert job.returncode != 0
    assert "returned" not in job.stdout
    return job.stderr


USUAL = "called allreduce with states=3, op=product, outputs=2"


@pytest.mark.parametrize(
    ("mistake", "groups", "other_side"),
    [
        ("states", ONE_GROUP, "allreduce with states=3000"),
        ("states", PAIRS, "allreduce with states=3000"),
        ("states", SINGLES, "allreduce with states=3000"),
        ("no-states", SINGLES, "allreduce with states=0"),
        ("op", ONE_GROUP, "allreduce with states=3, op=sum"),
        ("later-op", PAIRS, "allreduce .* other names or operations"),
        ("names", ONE_GROUP, "allreduce .* other names or operations"),
        ("outputs", ONE_GROUP, "allreduce with states=3, op=product. "),
        ("total", ONE_GROUP, "allreduce .* total_width=5"),
        ("dot", SINGLES, "dot with rows=1"),
        ("serve", ONE_GROUP, "serve"),
    ],
)
def test_calls_that_differ_are_refused_with_both_sides(mistake, groups, other_side):
    assert re.search(f"rank 0 {USUAL}, but rank 2 called {other_side}", refused(mistake, groups))


@pytest.mark.parametrize(
    ("call", "groups", "before", "others"),
    [
        ("finish", ONE_GROUP, 0, []),
        ("finalize", SINGLES, 2, []),
        ("finish", PAIRS, 1, [aggregator("--device", "cpu")]),
        ("open", ONE_GROUP, 1, []),
        ("sync", ONE_GROUP, 0, []),
        ("close", ONE_GROUP, 1, [aggregator("--device", "cpu")]),
    ],
)
def test_another_collective_call_in_place_of_a_round(call, groups, before, others):
    log = refused(call, groups, before, others)
    assert f"rank 0 {USUAL}, but rank 2 called {call.replace('finalize', 'finish')}" in log


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("widths", "rank 2.*outputs' widths add up to 3, but a row has 2"),
        ("weights", "rank 2.*in output 'b', the weight of factor 0 is 0.5"),
        ("threads", "two threads"),
        ("serve-total", "widths in serve add up to 3 over 3 ranks, but its total_width is 100"),
        ("serve-throws", "rank 2.*no such point"),
        ("serve-leaves", "rank 0.*no convergence"),
    ],
)
def test_a_failure_ends_the_job_with_its_message(mistake, message):
    assert re.search(message, refused(mistake))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("large-states", "rank 0 called allreduce with states=3000.* rank 2 .* states=3001"),
        ("large-op", "rank 0 called allreduce with .*op=product.* rank 2 .*op=sum"),
        ("large-totals", "add up to 6 over 3 ranks, but its total_width is 5"),
        ("large-widths", "rank 2.*outputs' widths add up to 3, but a row has 2"),
    ],
)
def test_a_mistake_in_a_large_round_between_nodes(mistake, message):
    assert re.search(message, refused(mistake, SINGLES))


def test_a_long_wait_leaves_the_core_alone():
    job = run((3, "rounds-mistakes", "serve-slowly", 1), env=PAIRS)
    seconds = [float(each) for each in re.findall(r"CPU seconds: (\S+)", job.stdout)]
    assert len(seconds) == 3
    assert max(seconds) < 0.2  # Of the two that it takes.
