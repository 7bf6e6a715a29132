"""Jobs with no aggregator on the launch line."""

import signal
import subprocess

import pytest

import launch
import stored
from exact import assert_made_up, read_results
from faulty import (
    aggregator,
    attempt,
    counts_memory,
    hosting,
    pushers,
    refuse,
    succeed,
    synthetic,
    until_stored,
)
from pushing import driver
from running import Running

WORKERS = {"pushed": pushers(3), "model": synthetic(3, "--count", 4000, "--width", 12)}


@pytest.mark.parametrize("kind", WORKERS)
@pytest.mark.parametrize("stop", [signal.SIGUSR1, signal.SIGTERM])
def test_it_streams_stops_and_resumes(output, kind, stop):
    workers = hosting(WORKERS[kind], aggregator(output, "--resume"))
    with Running((*workers, "--delay-us", 3000), cwd=output.parent) as job:
        until_stored(job, output, 100)
        job.signal(0, stop)
        assert job.wait().returncode == 75
    assert 100 <= stored.states(output)[0] < 4000 and not stored.complete(output)
    ended = succeed(workers, cwd=output.parent)
    assert_made_up(read_results(output), 4000, 12)
    assert ("best state" in ended.stdout) == (kind == "model")
    assert kind == "model" or ended.stdout == ""


@pytest.mark.parametrize("kind", WORKERS)
def test_with_no_launcher_and_no_output_named(tmp_path, kind):
    line = [launch.BIN / WORKERS[kind][1], *map(str, WORKERS[kind][2:])]
    ended = subprocess.run(line, cwd=tmp_path, env=launch.environment(), capture_output=True)
    assert ended.returncode == 0, ended.stderr
    [written] = tmp_path.iterdir()
    assert f"results go to {written.name}" in ended.stderr.decode().replace(f"{tmp_path}/", "")
    assert_made_up(read_results(written), 4000, 12)


@pytest.mark.parametrize("options", [["--no-output"], ["--gather", 1]])
def test_no_file_is_made_for_results_that_are_discarded_or_gathered(tmp_path, options):
    succeed(pushers(2, *options), cwd=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} <= {"gathered"}


@counts_memory
def test_with_no_output_synced_results_are_let_go(script, tmp_path):
    text = """
        import resource
        import numpy as np
        with prodstream.Job(MPI.COMM_WORLD, arguments=["--no-output"]) as job:
            with job.open(states=None, width=1, op="sum") as stream:
                for first in range(0, 4_000_000, 100_000):
                    terms = np.arange(first, first + 100_000.0)
                    stream.push_block(first, terms[:, None])
                    assert np.array_equal(stream.sync().to_double(), terms)
                    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        """
    peaks = [int(kib) for kib in succeed(script(1, text), cwd=tmp_path).stdout.split()]
    assert peaks[-1] < peaks[5] + 32 * 1024


@pytest.mark.parametrize("culprit", [0, 1, -1])
def test_a_failure_is_told_once_and_keeps_the_finished_states(output, culprit):
    workers = hosting(pushers(3, "--mistake", "throw", "--culprit", culprit), aggregator(output))
    assert refuse(workers, cwd=output.parent, saying="the matrix is singular").returncode == 1
    assert stored.states(output) == [2000]


def test_a_host_that_sits_in_a_barrier(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5") as job:
            stream = job.open(states=1000, width=1)
            for state in range(10):
                time.sleep(0.06)
                stream.push(state, [2.0])
            if job.workers().rank == 1:
                job.abort("not physical")
            job.workers().Barrier()
        """
    ended = attempt(script(2, text), cwd=output.parent)
    assert ended.returncode != 0 and "rank 1: not physical" in ended.stderr
    journal = output.with_name("scan.h5.journal")
    assert stored.journalled_states(journal) == 10


def test_a_host_of_width_0_is_refused_only_with_other_nodes(output, monkeypatch):
    workers = (*driver(100, [0, 3, 4]), "-o", output)
    succeed(workers, cwd=output.parent)
    assert_made_up(read_results(output), 100, 7)
    output.unlink()
    monkeypatch.setenv("PRODSTREAM_NODE_SIZE", "2")
    ended = attempt(workers, cwd=output.parent)
    assert ended.returncode == 1 and "its width is 0" in ended.stderr
    assert ": -n 1 prodstream-aggregator" in ended.stderr


def test_a_host_with_long_calls_stops_computing(output):
    model = ("--count", 60, "--width", 10_000, "--delay-us", 120_000)
    ended = succeed(hosting(synthetic(4, *model), aggregator(output)), cwd=output.parent)
    assert "stops computing: it hosts" in ended.stderr
    assert_made_up(read_results(output), 60, 10_000, samples=3)


def test_a_rank_that_finishes_while_the_others_open(tmp_path):
    for culprit in (0, 1):
        workers = pushers(2, "--mistake", "finish-at-once", "--culprit", culprit)
        ended = attempt(workers, cwd=tmp_path)
        assert ended.returncode != 0 and "must make the same calls" in ended.stderr


def test_a_launched_aggregators_options_win_and_the_programs_fill_in(tmp_path):
    program = pushers(1, "-o", "program.h5", "--overwrite", "--log-format", "json")
    ended = succeed(program, launch.aggregator(), cwd=tmp_path)
    assert launch.events(ended.stderr, "start")[0]["output"] == "program.h5"
    succeed(program, launch.aggregator("-o", "launched.h5"), cwd=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"program.h5", "launched.h5"}
    # --overwrite applies only to the file that it was given with.
    refuse(program, launch.aggregator("-o", "launched.h5"), cwd=tmp_path, saying="exists already")


def test_a_stop_signal_that_comes_before_the_first_stream_is_obeyed(script, tmp_path):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            os.kill(os.getpid(), signal.SIGUSR1)
            with job.open(states=1, width=1):
                time.sleep(3600)
        """
    assert attempt(script(2, text), cwd=tmp_path).returncode == 75


def test_so_is_one_that_the_program_handles_too(script, tmp_path):
    """The handler runs once, and still interrupts a system call."""
    text = """
        def handler(*_):
            print("handled", flush=True)
            raise KeyError

        signal.signal(signal.SIGUSR1, handler)
        with prodstream.Job(MPI.COMM_WORLD) as job:
            import threading

            main = threading.get_ident()
            threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGUSR1)).start()
            try:
                os.read(os.pipe()[0], 1)
            except KeyError:
                with job.open(states=1, width=1):
                    time.sleep(3600)
        """
    ended = attempt(script(1, text), cwd=tmp_path)
    assert (ended.returncode, ended.stdout.count("handled")) == (75, 1)
