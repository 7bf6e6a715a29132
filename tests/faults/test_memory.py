"""Memory does not grow with the number of states. `pytest -s` prints the figures."""

import contextlib

import pytest

from faulty import aggregator, counts_memory, pushers, synthetic
from running import Running, peak_memory

MIB = 1 << 20
MEMORY = 16 * MIB
AGGREGATOR_OVERHEAD = 48 * MIB  # MPI, HDF5 and the other libraries; a CUDA context would add more.


def peaks(folder, *programs):
    """The largest resident sizes of the first rank and the last, read for as long as they live."""
    sizes = {}
    with Running(*programs, cwd=folder) as job:
        pids = job.pid(0), job.pid(-1)

        def read():
            for pid in pids:
                with contextlib.suppress(OSError, IndexError):
                    sizes[pid] = peak_memory(pid)

        job.reaches(read, pause=0.005)
        assert job.wait().returncode == 0, job.log()
    return [sizes[pid] for pid in pids]


@counts_memory
@pytest.mark.parametrize(
    ("workers", "suffix"),
    [
        (pushers(2, "--width", 16, "--states"), ".h5"),
        (pushers(2, "--width", 16, "--fold", 2, "--states"), ".csv"),
        (synthetic(2, "--width", 8, "--shards", 2, "--count"), ".h5"),
    ],
    ids=["folded", "raw", "model"],
)
def test_memory_is_bounded_and_flat(tmp_path, workers, suffix):
    plain = max(peaks(tmp_path, pushers(3, "--mistake", "no-job", "--catch")))
    output = tmp_path / f"out{suffix}"
    storing = aggregator(output, "--overwrite", "--memory", MEMORY, "--device", "cpu")
    few, many = (peaks(tmp_path, (*workers, states), storing) for states in (10**6, 10**7))
    output.unlink()
    print(f"MiB: plain MPI {plain / MIB:.1f}; worker, aggregator at 10^6 states, then at 10^7:")
    print(*(f"{peak / MIB:.1f}" for peak in few + many))
    assert max(few[0], many[0]) < plain + 32 * MIB
    assert max(few[1], many[1]) < MEMORY + AGGREGATOR_OVERHEAD
    assert many[0] < few[0] + 4 * MIB and many[1] < few[1] + 4 * MIB
