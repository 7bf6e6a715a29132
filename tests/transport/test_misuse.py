"""What a hurried program does gives the right result or an error, and never a hang."""

import pytest

import stored
from faulty import aggregator, attempt, counts_memory, refuse, succeed


def driver(ranks, how):
    return (ranks, "leaving-driver", how)


@pytest.mark.parametrize("hosted", [False, True], ids=["launched", "hosted"])
@pytest.mark.parametrize("how", ["return-before", "return-within"])
def test_a_rank_that_returns_from_main_ends_the_job(output, how, hosted):
    programs = [driver(2, how)] + ([] if hosted else [aggregator(output)])
    assert attempt(*programs, cwd=output.parent).returncode != 0


def test_destructors_that_give_up_waiting_leave_the_rest_to_finalize(tmp_path):
    succeed(driver(2, "late"), cwd=tmp_path)
    [output] = tmp_path.iterdir()
    assert stored.complete(output)


def test_threads_may_take_turns_but_not_overlap(output):
    turns = succeed(driver(1, "threads-in-turn"), aggregator(output), cwd=output.parent)
    assert "best 6" in turns.stdout
    programs = driver(1, "threads-together"), aggregator(output, "--overwrite")
    refuse(*programs, cwd=output.parent, saying="two threads are inside one Job")


def test_a_lent_row_may_be_written_after_its_push(output):
    ended = succeed(driver(1, "lent-rows"), aggregator(output), cwd=output.parent)
    assert ended.stdout.count("total 16000") == 2


@counts_memory
def test_too_little_memory_to_gather_ends_the_job_and_keeps_the_results(output, script):
    text = """
        import resource
        job = prodstream.Job(MPI.COMM_WORLD)
        with job.open(width=1, states=None, gather="root") as s:
            s.push_block(0, np.ones((4_000_000, 1)))
            size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + (40 << 20),) * 2)
        """
    refuse(script(1, text), aggregator(output), cwd=output.parent, saying="memory to gather")
    assert stored.states(output) == [4_000_000]


@pytest.mark.parametrize("layout", ["one group", "nodes of 2"], indirect=True)
@pytest.mark.usefixtures("layout")
def test_a_rank_that_closes_an_open_ended_stream_early(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job, job.open(width=1, states=None) as stream:
            stream.push_block(0, np.ones((10**6 if job.workers().rank else 100, 1)))
        """
    message = "rank 0 closed the stream after 100 states, but another has pushed"
    refuse(script(2, text), aggregator(output), cwd=output.parent, saying=message)


def test_ranks_that_draw_different_points_are_refused(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            with job.open(width=1, states=None, parameters=["mu"]) as stream:
                stream.push_block(0, np.ones((5, 1)), parameters=np.random.rand(5, 1))
                stream.sync()
        """
    refuse(script(2, text), aggregator(output), cwd=output.parent, saying="other parameters than")


def test_states_whose_parameters_differ_are_not_kept_for_a_resume(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            points = np.arange(300.0)[:, None]
            points[100:200] += {} * job.workers().rank
            with job.open(states=300, width=1, op="sum", parameters=["a"], gather="all") as stream:
                first = stream.first_state()
                assert first <= 100
                stream.push_block(first, points[first:100], parameters=points[first:100])
                stream.sync()
                stream.push_block(100, points[100:], parameters=points[100:])
            assert stream.outcome.results.to_double().tolist() == list(range(0, 600, 2))
            print("from", first)
        """
    resuming = aggregator(output, "--resume")
    for _ in range(2):
        refuse(script(2, text.format(7)), resuming, cwd=output.parent, saying="other parameters")
    assert "from 97" in succeed(script(2, text.format(0)), resuming, cwd=output.parent).stdout


def test_a_table_that_only_looks_like_ours_is_not_replaced(tmp_path):
    table = tmp_path / "census.csv"
    table.write_text(text := "state,population,value\n0,11,3\n1,3,4\n")
    programs = driver(1, "lent-rows"), aggregator(table, "--overwrite")
    refuse(*programs, cwd=tmp_path, saying="has no census.csv.json beside it")
    assert table.read_text() == text


def test_a_rank_of_width_0_passes_powers_as_its_neighbours_do(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job:
            width = 3 * job.workers().rank
            with job.open(states=4, width=width, gather="all") as stream:
                stream.push_block(0, np.full((4, width), 0.5), np.full(4, width))
            assert stream.outcome.results.to_double().tolist() == [1] * 4
        """
    succeed(script(2, text), aggregator(output), cwd=output.parent)


def test_a_state_past_the_exponents_range_leaves_its_neighbours_logarithms(output, script):
    text = """
        with prodstream.Job(MPI.COMM_WORLD) as job, job.open(states=64, width=1, gather="all") as s:
            s.push_block(0, np.full((64, 1), 0.25), [0, -(2**62), 0, 0] * 16)
        logs = np.log(2) * np.array([-2, -(2.0**62), -2, -2] * 16)
        assert np.allclose(s.outcome.results.log_abs, logs, rtol=1e-15)
        assert s.outcome.summary.best.log_abs == logs[0]
        """
    succeed(script(1, text), aggregator(output), cwd=output.parent)
