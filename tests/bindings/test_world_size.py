"""A leftover MPI_Comm_size(MPI_COMM_WORLD), which would drop the aggregator's share of the data."""

import sys

import pytest

from launch import BIN, aggregator, run

AGGREGATOR = aggregator("--device", "cpu", "--no-output")


def assert_refused(*program):
    job = run((2, *program), AGGREGATOR, check=False)
    assert job.returncode != 0
    assert "asked for the size of MPI_COMM_WORLD" in job.stderr
    assert "done" not in job.stdout


@pytest.mark.parametrize(
    "how", ["before stream", "after stream", "pushing stream", "before allreduce", "after dot"]
)
def test_c_is_refused(how):
    assert_refused("c-world-size", *how.split())


@pytest.mark.parametrize("call", ["stream", "allreduce", "dot"])
def test_a_total_width_settles_it(call):
    assert "in a world of 3" in run((2, "c-world-size", "settled", call), AGGREGATOR).stdout


def test_with_a_hosted_aggregator_the_world_is_the_programs_own(tmp_path):
    assert "in a world of 2" in run((2, "c-world-size", "before", "stream"), cwd=tmp_path).stdout


def test_a_profiler_still_sees_the_calls_and_is_not_blamed():
    job = run((2, "c-world-size-profiled", "never", "stream"), AGGREGATOR)
    assert job.stdout.count("the profiler saw a call") == 2
    assert_refused("c-world-size-profiled", "before", "stream")


@pytest.mark.skipif(not (BIN / "fortran-world-size").exists(), reason="built without Fortran")
def test_each_fortran_interface():
    assert "done" in run((2, "fortran-world-size", "never"), AGGREGATOR).stdout
    for way in ("mpif.h", "mpi", "mpi_f08"):
        assert_refused("fortran-world-size", way)


@pytest.mark.parametrize(
    "imports",
    [
        "import prodstream, mpi4py.MPI as MPI",
        "import mpi4py; mpi4py.rc(initialize=False, finalize=True); "
        "import mpi4py.MPI as MPI, prodstream; MPI.Init()",
    ],
)
def test_python_that_imports_prodstream_before_mpi_starts(imports):
    script = imports + "; {}; prodstream.Job(MPI.COMM_WORLD).dot([1], [1]); print('done')"
    harmless = script.format("MPI.COMM_WORLD.rank")
    assert "done" in run((2, sys.executable, "-c", harmless), AGGREGATOR).stdout
    assert_refused(sys.executable, "-c", script.format("MPI.COMM_WORLD.Get_size()"))


def test_python_that_imports_it_later_has_to_give_a_total_width():
    script = "import mpi4py.MPI as MPI, prodstream; prodstream.Job(MPI.COMM_WORLD).dot([1], [1]{})"
    job = run((2, sys.executable, "-c", script.format("")), AGGREGATOR, check=False)
    assert job.returncode != 0 and "import it before mpi4py.MPI" in job.stderr
    assert "MPI_COMM_WORLD" in job.stderr
    run((2, sys.executable, "-c", script.format(", total_width=2")), AGGREGATOR)
    run((2, sys.executable, "-c", script.format("")))


def test_the_worlds_rank_is_refused_where_the_aggregator_has_shifted_it():
    script = "import prodstream, mpi4py.MPI as MPI; MPI.COMM_WORLD.rank; "
    script += "prodstream.Job(MPI.COMM_WORLD).dot([1], [1]); print('done')"
    workers = (2, sys.executable, "-c", script)
    assert "done" in run(workers, AGGREGATOR).stdout
    job = run(AGGREGATOR, workers, check=False)
    assert job.returncode != 0 and "Put the aggregator last" in job.stderr


@pytest.mark.parametrize(
    "call",
    [
        "Barrier()",
        "bcast(1)",
        "allreduce(1)",
        "Split()",
        "Split_type(MPI.COMM_TYPE_SHARED)",
        "Ibarrier().Wait()",
        "Exscan(bytearray(1), bytearray(1))",
    ],
)
def test_a_collective_on_the_world_is_refused_and_not_waited_for(call):
    script = "import prodstream; from mpi4py import MPI; job = prodstream.Job(MPI.COMM_WORLD); "
    script += f"job.workers().{call}; print('workers', flush=True); MPI.COMM_WORLD.{call}"
    job = run((2, sys.executable, "-c", script), AGGREGATOR, check=False)
    assert job.returncode == 1 and "on MPI_COMM_WORLD, which includes" in job.stderr
    assert job.stdout.count("workers") == 2


@pytest.mark.skipif(not (BIN / "fortran-world-size").exists(), reason="built without Fortran")
@pytest.mark.parametrize("call", ["MPI_Allreduce", "MPI_File_open"])
def test_so_is_one_in_fortran(tmp_path, call):
    job = run((2, "fortran-world-size", call), AGGREGATOR, cwd=tmp_path, check=False)
    assert job.returncode == 1 and f"{call} on MPI_COMM_WORLD" in job.stderr
    assert (tmp_path / "shared.dat").exists() == (call == "MPI_File_open")
