"""Whole steps go between nodes as bare planes, and all else as frames. One stream mixes them."""

import pytest

from launch import aggregator, events, run, tcp_flags

both_kinds = pytest.mark.parametrize("hosted", [False, True], ids=["launched", "hosted"])

# Bursts of extras, pauses that cut steps short, several planes, and a window that wraps.
MIXED = """
    with prodstream.Job(MPI.COMM_WORLD, memory="6M") as job:
        rank, count = job.workers().rank, 60_000
        states = np.arange(count)
        wild = states % 9000 < 40
        huge = np.where(wild, [1e300, -1e300, 1e-300, -1e-300][rank], 0)
        rows = np.column_stack([np.full(count, 2.0), states * (rank + 1), huge])
        outputs = {"product": 1, "sum": (2, "sum")}
        for name, length, fold in ("a", count, "on"), ("b", None, "on"), ("c", count, "off"):
            with job.open(name, states=length, outputs=outputs, parameters=["x"], fold=fold,
                          gather="all") as stream:
                for first in range(0, count, 5000):
                    part = slice(first, first + 5000)
                    stream.push_block(first, rows[part], states[part] % 3, states[part])
                    if first % 20_000 == 0:
                        stream.sync()
            product, total = (stream.outcome.outputs[name] for name in outputs)
            assert (product.to_double() == 2.0 ** (4 + 4 * (states % 3))).all()
            assert (total.to_double() == 10 * states).all()
"""


@both_kinds
@pytest.mark.parametrize("layout", ["nodes of 2", "nodes of 1"], indirect=True)
@pytest.mark.usefixtures("layout")
def test_planes_and_frames_give_the_exact_results(script, hosted):
    others = [] if hosted else [aggregator()]
    run(script(4, MIXED), *others, flags=() if hosted else tcp_flags())


@pytest.mark.parametrize("layout", ["nodes of 1"], indirect=True)
@pytest.mark.usefixtures("layout")
def test_a_step_that_came_as_frames_leaves_no_receive_for_the_one_a_window_later(script):
    """Sums with extras go as frames. The host pauses, so later steps come between its polls."""
    text = """
        with prodstream.Job(MPI.COMM_WORLD, memory="32K") as job:
            rank, count = job.workers().rank, 12_000
            states = np.arange(count)
            rows = np.column_stack([states, np.zeros((count, 2))])
            rows[states % 300 < 140, 1:] = [1e300, 1e-300] if rank else [-1e300, -1e-300]
            with job.open(states=count, width=3, op="sum", gather="root") as stream:
                for first in range(0, count, 50):
                    stream.push_block(first, rows[first : first + 50])
                    time.sleep(0.002 * (rank == 0))
            assert rank > 0 or (stream.outcome.results.to_double() == 2 * states).all()
    """
    run(script(2, text))


@pytest.mark.parametrize("layout", ["one group", "nodes of 2"], indirect=True)
@pytest.mark.usefixtures("layout")
@pytest.mark.parametrize(("outputs", "states"), [(1500, 200), (1, 400_000)])
def test_extras_that_come_and_go_never_take_each_others_places(script, outputs, states):
    text = f"""
        with prodstream.Job(MPI.COMM_WORLD) as job:
            rank = job.workers().rank
            terms = np.arange({states * outputs}.0).reshape({states}, {outputs})
            scale = np.where(np.arange({states}) % {states // 2} < {states // 3}, 1e200, 0)[:, None]
            huge = (-1) ** rank * scale * (1 + terms)
            rows = np.stack([huge, terms, huge / 2.0**300], axis=2).reshape({states}, -1)
            outputs = {{f"slope{{index}}": 3 for index in range({outputs})}}
            with job.open(states={states}, op="sum", outputs=outputs, gather="root") as stream:
                time.sleep(0.1 * (rank == 3))  # The others run as far ahead as they may.
                stream.push_block(0, rows)
            if rank == 0:
                sums = [stream.outcome.outputs[name].to_double() for name in outputs]
                assert (np.transpose(sums) == 4 * terms).all()
    """
    log = run(script(4, text), aggregator("--log-format", "json")).stderr
    assert events(log, "open")[0]["sources"] <= 2


@both_kinds
@pytest.mark.usefixtures("layout")
def test_short_streams_are_gathered_one_after_another_and_on_a_resume(script, tmp_path, hosted):
    text = """
        with prodstream.Job(MPI.COMM_WORLD, "scan.h5", resume=True) as job:
            for turn, gather in enumerate(["all", "root", "all"] * 4):
                count = int(sys.argv[1]) + 700 * turn
                terms = np.arange(count) + turn
                with job.open(f"turn{turn}", states=count, outputs={"a": 1, "b": 1}, op="sum",
                              gather=gather) as stream:
                    first = stream.first_state()
                    stream.push_block(first, np.column_stack([terms, -terms])[first:])
                wanted = 3 * terms if gather == "all" or job.workers().rank == 0 else []
                assert np.array_equal(stream.outcome.results.to_double(), wanted)
                if len(wanted):
                    assert np.array_equal(stream.outcome.outputs["b"].to_double(), -wanted)
    """
    for states in 3000, 9000:
        run(script(3, text, states), *([] if hosted else [aggregator()]), cwd=tmp_path)
