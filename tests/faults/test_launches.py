"""Launch lines that cannot work say why."""

import re
import signal
import subprocess

import pytest

import launch
import stored
from faulty import (
    aggregator,
    hosting,
    mixture,
    mixture_grid,
    pushers,
    refuse,
    succeed,
    synthetic,
    until_stored,
)
from running import Running

RIGHT_LINE = re.escape("mpirun -n 4 ./your-program : -n 1 prodstream-aggregator -o results.h5")


def test_two_aggregators(output):
    programs = pushers(2), aggregator(output), aggregator(output)
    refuse(*programs, cwd=output.parent, saying=f"ranks 2-3 are all aggregators.*{RIGHT_LINE}")


def test_an_aggregator_alone(output):
    refuse(aggregator(output), cwd=output.parent, saying=f"has no workers.*{RIGHT_LINE}")


@pytest.mark.parametrize(
    "program", [["prodstream-aggregator", "--version"], synthetic(1, "--help")[1:]]
)
def test_ranks_that_all_only_print_end_in_order(tmp_path, program):
    alone, three = (succeed((ranks, *program), cwd=tmp_path) for ranks in (1, 3))
    assert len(three.stdout) == 3 * len(alone.stdout) > 0
    assert "abort" not in three.stderr.lower()


def test_a_wrong_option_of_the_aggregator_ends_the_workers(output):
    programs = pushers(2), aggregator(output, "--memory", "plenty")
    refuse(*programs, cwd=output.parent, saying="'plenty' is not a size")


def test_mismatched_versions(output):
    programs = pushers(1), (1, "other-version"), aggregator(output)
    refuse(*programs, cwd=output.parent, saying=r"versions differ.*rank 1 has 99\.0\.0")


def test_a_third_program_that_never_calls_prodstream(output):
    third = pushers(1, "--mistake", "no-job", "--catch")
    with Running(pushers(1), third, aggregator(output), cwd=output.parent) as job:
        job.until(lambda: job.events("stall"))
        assert "a program on the line that never calls prodstream" in job.log()
        job.launcher.terminate()
        job.wait()


def test_the_aggregator_may_stand_anywhere(output, whole):
    succeed(pushers(1), aggregator(output), pushers(2), cwd=output.parent)
    stored.assert_same(output, whole(pushers(1)))


@pytest.mark.parametrize("program", ["prodstream-worker", "fault-driver"])
def test_workers_link_neither_cuda_nor_hdf5(program):
    listing = subprocess.run(["ldd", launch.BIN / program], capture_output=True, check=True).stdout
    libraries = re.findall(r"^\s*(\S+) =>", listing.decode(), re.MULTILINE)
    assert any(name.startswith("libprodstream") for name in libraries)
    assert not [name for name in libraries if re.match("lib(cuda|nvidia|hdf5)", name)]


def test_a_table_with_tabs_comments_no_header_and_a_text_column(output, whole):
    header, *rows = (launch.DATA / "faithful.csv").read_text().splitlines()
    column = header.replace('"', "").split(",").index("waiting")
    lines = [f"Old Faithful\t{row.split(',')[column]}\n" for row in rows]
    data = output.with_name("data.txt")
    data.write_text("".join(["# minutes\n", *lines[:9], "# the next day\n", *lines[9:]]))
    workers = mixture(2, *mixture_grid(), data=data, column=2)
    succeed(workers, aggregator(output), cwd=output.parent)
    stored.assert_same(output, whole(mixture(1, *mixture_grid())))


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("prodstream-aggregator --version", 0),
        ("prodstream-aggregator --mistyped", 2),
        ("prodstream-worker mistyped", 2),
        ("prodstream-worker synthetic --help", 0),
        ("prodstream-worker synthetic --mistyped", 1),
    ],
)
def test_a_command_in_an_interactive_slurm_step_leaves_mpi_alone(line, status):
    # With this PML, MPI_Init would fail aloud.
    step = launch.environment(SLURM_STEP_ID="0", PMIX_RANK="0", OMPI_MCA_pml="missing")
    ended = subprocess.run(
        line.split(), env=step, capture_output=True, text=True, timeout=launch.HANG_SECONDS
    )
    assert ended.returncode == status
    assert "MPI_" not in ended.stderr


def test_a_mistake_on_mpiruns_line_in_such_a_step_ends_the_job(tmp_path):
    programs = synthetic(1), launch.aggregator("--mistyped")
    step = {"SLURM_STEP_ID": "0", "PRODSTREAM_STATUS_FILE": str(tmp_path / "status")}
    assert launch.run(*programs, check=False, env=step).returncode == 2
    assert (tmp_path / "status").read_text() == "2\n"  # Only an abort writes it.


@pytest.mark.parametrize("hosted", [False, True], ids=["launched", "hosted"])
def test_a_job_that_ends_early_records_its_status(output, hosted):
    workers = synthetic(2, "--count", 10**7, "--delay-us", 100)
    programs = [hosting(workers, aggregator(output))] if hosted else [workers, aggregator(output)]
    status = output.with_name("status")
    with Running(*programs, cwd=output.parent, env={"PRODSTREAM_STATUS_FILE": str(status)}) as job:
        until_stored(job, output, 1)
        job.launcher.send_signal(signal.SIGUSR1)
        job.wait()
    assert status.read_text() == "75\n"
