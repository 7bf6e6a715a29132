"""Pushed rows, in every way of grouping the ranks, with a launched and a hosted aggregator."""

import re
import signal

import numpy as np
import pytest

import faulty
from exact import assert_made_up, read_results
from launch import aggregator, events, run, tcp_flags
from pushing import FOLDED, RAW, SUM, driver, factor_options, split
from running import Running

both_kinds = pytest.mark.parametrize("hosted", [False, True], ids=["launched", "hosted"])
# Rings and a window of a few hundred states, so that they wrap and fill all the time.
SMALL = "--memory=64K"


def push(output, hosted, workers, *options, flags=()):
    output.unlink(missing_ok=True)
    if hosted:
        return run((*workers, "-o", output, *(f"--aggregator={o}" for o in options)), flags=flags)
    return run(workers, aggregator("-o", output, *options), flags=flags)


@both_kinds
@pytest.mark.usefixtures("layout")
def test_the_bits_are_those_of_the_exact_product(output, hosted):
    seen = set()
    for fold, options, flags in [(FOLDED, (), ()), (FOLDED, [SMALL], tcp_flags()), (RAW, (), ())]:
        workers = driver(30_000, split(120, 5), "--fold", fold, "--way", "mixed")
        push(output, hosted, workers, *options, flags=flags)
        seen.add(read_results(output).tobytes())
    assert len(seen) == 1
    assert_made_up(read_results(output), 30_000, 120)


@both_kinds
@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize(("chatter", "flags"), [("barrier", ()), ("halo", tcp_flags())])
def test_a_program_that_is_right_with_a_blocking_reduce(output, hosted, chatter, flags):
    workers = driver(400, [3, 2000, 0, 5], "--chatter", chatter, "--streams", 2)
    push(output, hosted, workers, "--memory=4K", flags=flags)
    assert_made_up(read_results(output, "scan1"), 400, 2008)


@pytest.mark.usefixtures("layout")
def test_sums_that_need_extras_and_exponents_that_do(output, script):
    workers = script(
        4,
        """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            rank, states = job.workers().rank, np.arange(5000)
            wild = [[1e300, 1e-300], [1e100, -1e300], [-1e-300, -1e100], [0, 1]][rank]
            rows = np.column_stack([np.full(5000, 2.0), np.outer(states, wild)])
            outputs = {"product": 1, "sum": (2, "sum")}
            with job.open(states=5000, outputs=outputs, gather="all") as stream:
                stream.push_block(0, rows, states << 30)
            product, total = (stream.outcome.outputs[name] for name in outputs)
            assert (product.exponent == 5 + (states << 32)).all()
            assert (product.mantissa == 0.5).all()
            assert (total.to_double() == states).all()
        """,
    )
    run(workers, aggregator("-o", output, "--memory=256K"))


@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize("op", [0, SUM])
def test_the_ranks_behind_a_nan_are_named(output, op):
    rows = np.ones((100, 15))
    rows[7, [3, 14]] = np.nan
    rows[9, [0, 9]] = [-np.inf if op == SUM else 0, np.inf]
    workers = driver(100, [3] * 5, *factor_options(output.parent, rows), "--op", op)
    log = push(output, False, workers).stderr
    assert "state 7 is NaN: the row from ranks 1, 4 is NaN" in log
    assert re.search(r"state 9 is NaN: an infinity met .* in the rows from ranks 0, 3\n", log)


@pytest.mark.parametrize("setting", ["PRODSTREAM_GROUP_SIZE", "PRODSTREAM_NODE_SIZE"])
def test_the_rank_behind_a_stall_is_named(output, monkeypatch, setting):
    monkeypatch.setenv(setting, "3")
    workers = faulty.pushers(6, "--states", 10**9, "--delay-us", 20)
    with Running(workers, faulty.aggregator(output), cwd=output.parent) as job:
        faulty.until_stored(job, output, 1000)
        job.signal(4, signal.SIGSTOP)
        job.until(lambda: [4] in (entry["ranks"] for entry in job.events("stall")))


def test_the_aggregators_traffic_does_not_grow_with_the_ranks_of_a_node(output, monkeypatch):
    for ranks in (2, 6):
        monkeypatch.setenv("PRODSTREAM_NODE_SIZE", str(ranks))
        log = push(output, False, driver(200_000, [4] * ranks), "--log-format=json").stderr
        [close] = events(log, "close")
        assert 16 <= close["bytes_per_second"] / close["states_per_second"] < 16.5


def test_a_wrong_setting_is_refused(output, monkeypatch):
    monkeypatch.setenv("PRODSTREAM_GROUP_SIZE", "many")
    programs = faulty.pushers(2), faulty.aggregator(output)
    faulty.refuse(*programs, cwd=output.parent, saying="PRODSTREAM_GROUP_SIZE .* whole numbers")
