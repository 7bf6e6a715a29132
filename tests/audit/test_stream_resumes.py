"""A resumed stream computes its last telling states again, and gets its generations back."""

import pytest

import stored
from exact import read_results

PROGRAM = """
    scale, stop, zeros_from, op = float(sys.argv[1]), *map(int, sys.argv[2:4]), sys.argv[4]
    with prodstream.Job(MPI.COMM_WORLD, output="scan.h5", resume=True) as job:
        stream = job.open(states=100, width=2, op=op, random="random" in sys.argv)
        print("from", stream.first_state(), flush=True)
        for state in range(stream.first_state(), 100):
            if state == stop:
                job.abort("wall time")
            stream.push(state, [scale * (state + 1), 3] if state < zeros_from else [0, 0])
    """


@pytest.fixture
def scan(python):
    def run(scale, *more, stop=-1, zeros_from=100, op="product", refused=False):
        return python(PROGRAM, scale, stop, zeros_from, op, *more, status=int(refused or stop >= 0))

    return run


@pytest.mark.parametrize("op", ["product", "sum"])
@pytest.mark.parametrize("stop", [50, -1], ids=["incomplete", "complete"])
def test_changed_inputs_are_refused_and_other_last_digits_are_not(scan, output, stop, op):
    scan(1, stop=stop, op=op)
    before = output.read_bytes()
    refused = scan(1.001, op=op, refused=True)
    first = stop % 101 - 3
    value = 3 * (first + 1) if op == "product" else first + 4
    assert f"state {first} is stored as {value:.16e}, but now comes out as" in refused.stderr
    assert output.read_bytes() == before
    scan(1 + 1e-15, op=op)
    assert stored.complete(output)


def test_it_goes_back_past_any_number_of_zeros(scan):
    scan(1, stop=90, zeros_from=36)
    refused = scan(2, zeros_from=36, refused=True)
    assert "from 33" in refused.stdout and "state 33 is stored as" in refused.stderr
    assert "goes back to state 33 of 90" in scan(1, zeros_from=36).stderr


def test_states_that_are_all_zero_are_said_to_tell_nothing(scan):
    scan(1, stop=50, zeros_from=0)
    assert "no stored state can tell" in scan(1, zeros_from=0).stderr


@pytest.mark.parametrize("op", ["log_product", "sum"])
def test_a_huge_term_does_not_hide_other_data(python, op):
    text = """
        op, change, digits = sys.argv[1], *map(float, sys.argv[2:])
        t = np.linspace(0, 10, 60)
        y = np.exp(0.3 * t) + np.sin(40 * t) + change * (t < 3)
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5", resume=True) as job:
            part = slice(job.workers().rank, None, job.workers().size)
            rows = -((y - np.exp(np.linspace(0, 9, 50_000)[:, None] * t) * digits) ** 2)[:, part]
            with job.open(states=len(rows), width=rows.shape[1], op=op) as stream:
                stream.push_block(0, rows)
    """
    python(text, op, 0, 1)
    python(text, op, 0, 1 + 4e-16, ranks=2)
    assert "is stored as" in python(text, op, 0.1, 1, status=1).stderr


def test_random_factors_are_not_compared(scan, output):
    scan(1, "random", stop=50, op="sum")
    assert "from 50" in scan(2, "random", op="sum").stdout
    assert read_results(output)[49:51].tolist() == [53, 105]


def test_parameters_are_compared_too(python):
    text = """
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5", resume=True) as job:
            with job.open(states=1, width=1, parameters=["mu"]) as stream:
                stream.push_block(0, [[2.0]], parameters=[[float(sys.argv[1])]])
        """
    python(text, 0.5)
    refused = python(text, 0.75, status=1)
    assert "parameter 'mu' of state 0 is stored as 0.5, but now comes out as 0.75" in refused.stderr


def test_a_sum_that_is_stored_as_infinite_is_no_change(python):
    text = """
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5", resume=True) as job:
            with job.open(states=3, width=2, op="sum") as stream:
                stream.push_block(0, [[1.0, 2.0], [1e308, float(sys.argv[1])], [3.0, 4.0]])
        """
    for _ in range(2):
        python(text, 1e308)
    assert "state 1 is stored as inf" in python(text, 1, status=1).stderr


@pytest.mark.parametrize("suffix", [".h5", ".csv"])
def test_a_plain_sync_gives_a_resumed_loop_each_generation(python, suffix):
    text = """
        ends = [10, 20, 30, 30, 55, 56, 57, 80][: int(sys.argv[2])]
        with prodstream.Job(MPI.COMM_WORLD, output="scan" + sys.argv[1], resume=True) as job:
            width = int(job.workers().rank == 0)
            with job.open(width=width, op="sum") as stream:
                for first, end in zip([0, *ends], ends):
                    new = np.arange(max(first, stream.first_state()), end)
                    stream.push_block(max(first, stream.first_state()), np.c_[new + 1.0][:, :width])
                    assert stream.sync().to_double().tolist() == list(range(first + 1, end + 1))
                if "kill" in sys.argv:
                    os.kill(os.getpid(), signal.SIGKILL)
        """
    python(text, suffix, 3, "kill", status=None)
    python(text, suffix, 7, ranks=2)
    python(text, suffix, 8)


def test_a_lent_row_starts_as_nan(python, output):
    text = """
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5") as job:
            with job.open(states=1, width=3) as stream:
                assert np.isnan(stream.row(0)).all()
                stream.push(0, [1, 2, 3])
        """
    python(text)
