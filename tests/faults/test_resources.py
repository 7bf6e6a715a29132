"""Outputs, disks, memory and GPUs that fail: each gets its message, and what is stored stays."""

import signal
import subprocess

import pytest

import launch
import stored
from faulty import (
    SMALL_BLOCKS,
    aggregator,
    first_states,
    journal_of,
    pushers,
    refuse,
    succeed,
    until_stored,
    wrapped,
)
from launch import NO_GRACE
from running import Running

# 4000 states make a journal of about 36 KB, an HDF5 file of 100 KB, and a CSV of twice that.
DISKS = [
    (".h5", 16, r"cannot write \S+journal: No space left"),
    (".h5", 96, r"cannot write \S+h5: .*No space left.* safe in \S+journal"),
    (".csv", 160, r"cannot write \S+csv: .*No space left.* safe in \S+journal"),
]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing/out.h5", "cannot write .*missing/out.h5.*No such file or directory"),
        ("out.txt", "must end in .h5 or .csv"),
    ],
)
def test_an_unwritable_output_fails_before_any_computing(tmp_path, name, message):
    ended = refuse(pushers(2), aggregator(tmp_path / name), cwd=tmp_path, saying=message)
    assert first_states(ended) == []


@pytest.fixture
def disk(tmp_path):
    """A folder with a file system of its own, and a function that sets its size in KiB."""
    mount = subprocess.run(["mount", "-t", "tmpfs", "disk", tmp_path], capture_output=True)
    if mount.returncode != 0:
        pytest.skip("mounting a tmpfs takes privilege")
    yield lambda size: subprocess.run(
        ["mount", "-o", f"remount,size={size}k", tmp_path], check=True
    )
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize(("suffix", "size", "message"), DISKS)
def test_a_full_disk(tmp_path, disk, whole, suffix, size, message):
    output = tmp_path / f"out{suffix}"
    disk(size)
    refuse(pushers(2), aggregator(output, *SMALL_BLOCKS), cwd=tmp_path, saying=message)
    assert list(tmp_path.iterdir()) == [journal_of(output)]
    disk(1024)
    resumed = succeed(pushers(3), aggregator(output, "--resume"), cwd=tmp_path)
    assert first_states(resumed)[0] >= min(size * 1024 // 10, 4000)
    stored.assert_same(output, whole(pushers(1), suffix))


def test_hdf5_survives_a_disk_that_is_full_from_its_first_write(tmp_path, disk):
    output = tmp_path / "out.h5"
    disk(64)
    refuse(pushers(1), aggregator(output), cwd=tmp_path, saying="No space left")
    line = [launch.BIN / "prodstream-aggregator", "--export", "-o", output]
    journal_pages = -(-journal_of(output).stat().st_size // 4096)
    for pages in (0, 1):
        disk(4 * (2 * journal_pages + pages))
        ended = subprocess.run(line, capture_output=True, text=True, check=False)
        assert ended.returncode == 1 and len(ended.stderr.splitlines()) == 1, ended.stderr
        assert "No space left" in ended.stderr and "safe in" in ended.stderr


def test_a_file_size_limit_is_an_error_and_not_a_signal(output):
    limited = wrapped(["prlimit", f"--fsize={32 << 20}"], aggregator(output))  # MPI has files too.
    refuse(pushers(1, "--states", 2_000_000), limited, cwd=output.parent, saying="File too large")


def test_a_foreign_journal_is_left_alone(output):
    journal_of(output).write_text("Dear diary, today I computed nothing.\n")
    programs = pushers(2), aggregator(output, "--resume")
    refuse(*programs, cwd=output.parent, saying="is not a prodstream journal")
    assert journal_of(output).read_text().startswith("Dear diary")


def test_a_second_job_on_the_same_output_leaves_the_first_undisturbed(output, whole):
    with Running(
        pushers(1, "--delay-us", 200), aggregator(output, *SMALL_BLOCKS), cwd=output.parent
    ) as first:
        until_stored(first, output, 100)
        first.signal(0, signal.SIGSTOP)
        second = pushers(1), aggregator(output, "--overwrite")
        refuse(*second, cwd=output.parent, saying="another job is writing to this output")
        first.signal(0, signal.SIGCONT)
        assert first.wait().returncode == 0
    stored.assert_same(output, whole(pushers(1)))


def test_a_memory_option_too_small_for_one_state(output):
    programs = pushers(2, "--width", 100_000, "--fold", 2), aggregator(output, "--memory", "1M")
    refuse(*programs, cwd=output.parent, saying="--memory 1 MiB is too little .* needs .* fold")


@pytest.mark.parametrize("call", ["start", "wait"])
def test_a_cuda_error_keeps_the_blocks_before_it_and_none_after(output, whole, call):
    failing = aggregator(output, "--block-states", 100, program="failing-aggregator")
    environment = {**NO_GRACE, "FAILING_CALL": call}
    ended = refuse(
        pushers(2, "--fold", 2), failing, cwd=output.parent, env=environment, saying="ECC error"
    )
    assert launch.events(ended.stderr, "results")
    assert stored.states(output) == [2000]
    stored.assert_part_of(output, whole(pushers(1)))
