"""Where a system grants little shared memory, or keeps ranks apart, the results are the same."""

import subprocess

import pytest

import launch
from exact import assert_made_up, read_results
from faulty import wrapped
from pushing import driver

pytestmark = [
    pytest.mark.skipif(
        subprocess.run(["unshare", "--ipc", "--mount", "true"]).returncode != 0,
        reason="it needs root, for namespaces",
    ),
    pytest.mark.parametrize("hosted", [False, True], ids=["launched", "hosted"]),
]
STATES, WIDTHS = 30_000, [10, 20, 30]
# MPI's own shared memory is not under test.
FLAGS = launch.tcp_flags()


def programs(output, hosted):
    workers = driver(STATES, WIDTHS)
    return [(*workers, "-o", output)] if hosted else [workers, launch.aggregator("-o", output)]


@pytest.mark.parametrize(
    "setting",
    [
        "echo 65536 > /proc/sys/kernel/shmmax",  # Neither rings nor window fit.
        "echo 16000000 > /proc/sys/kernel/shmmax",  # Only the window does.
        "echo 1 > /proc/sys/kernel/shmmni",  # Only the rings do.
        "mount -t tmpfs -o size=1m tmpfs /dev/shm",
    ],
)
def test_a_stingy_system(output, hosted, setting):
    if "tmpfs" in setting and launch.mpi_family() == "mpich":
        pytest.skip("MPICH itself needs a larger /dev/shm")
    private = ["unshare", "--ipc", "--mount", "sh", "-c", f'{setting} && exec "$@"', "-"]
    if subprocess.run([*private, "true"]).returncode != 0:
        pytest.skip("this container keeps its kernel's settings read-only")
    line = launch.command(*programs(output, hosted), flags=FLAGS)
    subprocess.run(
        [*private, *line], env=launch.environment(), check=True, timeout=launch.HANG_SECONDS
    )
    assert_made_up(read_results(output), STATES, sum(WIDTHS))


def test_a_container_for_each_rank(output, hosted):
    launch.run(
        *(wrapped(["unshare", "--ipc"], each) for each in programs(output, hosted)), flags=FLAGS
    )
    assert_made_up(read_results(output), STATES, sum(WIDTHS))
