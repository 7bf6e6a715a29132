"""How Python workers fail and leave, and models that are NumPy functions."""

import ctypes
import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import prodstream
from launch import DATA, ROOT, aggregator, run
from real_data import RAND_FIT, RAND_LOG, grid

FAITHFUL = ("--data", DATA / "faithful.csv", "--column", "waiting")
WAITING = np.genfromtxt(DATA / "faithful.csv", delimiter=",", names=True)["waiting"]
START = "import sys, numpy as np, prodstream\n"
JOB = "from mpi4py import MPI\njob = prodstream.Job(MPI.COMM_WORLD)\nrank = job.workers().rank\n"


def run_script(folder, text, *arguments, check=True, reducer=()):
    (folder / "script.py").write_text(text)
    worker = (2, sys.executable, "script.py", *arguments)
    return run(worker, aggregator("-o", "scan.h5", *reducer), cwd=folder, check=check)


def job_script(body):
    return START + JOB + textwrap.dedent(body)


PUSH_HALF = """
    stream = job.open(states=1000, width=3)
    stream.push_block(0, np.full((500, 3), 0.5))
    job.workers().Barrier()
"""
FAILURES = {
    "in with": PUSH_HALF
    + "    with stream:\n        1 / (1 - rank)\n        job.workers().Barrier()",
    "outside with": PUSH_HALF + "    1 / (1 - rank)\n    job.workers().Barrier()",
    "without a stream": "1 / (1 - rank)\njob.dot([1], [1])",
}


@pytest.mark.parametrize("case", FAILURES)
def test_an_exception_on_one_rank_ends_the_job(tmp_path, case):
    job = run_script(tmp_path, job_script(FAILURES[case]), check=False)
    assert job.returncode != 0
    assert re.search("rank 1.*ZeroDivisionError: division by zero", job.stderr)
    # Another rank's log may come between the lines.
    assert re.search(r'(?s)Traceback.*  File "[^"]*script.py"', job.stderr)


def test_an_exception_after_finish_ends_the_ranks_that_wait():
    # With no aggregator, as Open MPI 4's launcher can hang on an abort during an MPI_Finalize.
    script = job_script("job.finish()\n1 / (1 - rank)\njob.workers().Barrier()")
    job = run((2, sys.executable, "-c", script), check=False)
    assert job.returncode != 0
    assert re.search("rank 1.*ZeroDivisionError: division by zero", job.stderr)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        (
            "with job:\n    if rank: sys.exit('no data')\n    job.dot([1], [1])",
            "SystemExit: no data",
        ),
        ("if rank: sys.exit(3)\njob.workers().Barrier()", "exited with status 3"),
        ("if rank: raise SystemExit('no data')", "exited with status 1"),
        (
            "job.open(outputs={'a': 1, 'b': 1}, weights=[1, 1 + rank / 2])",
            "in output 'b', the weight of factor 0 is 1.5",
        ),
        ("stream = job.open(states=9, width=rank)", "closed early, after 0 of 9"),
    ],
)
def test_leaving_early_ends_the_job(tmp_path, ending, cause):
    job = run_script(tmp_path, job_script(ending), check=False)
    assert job.returncode != 0
    assert re.search(f"rank 1.*{cause}", job.stderr)


def test_a_failed_job_loads_and_resumes_without_close_or_finish(tmp_path):
    script = job_script("""
        import pathlib, stored, time
        stream = job.open(states=1000, width=1)
        print("from", stream.first_state())
        for state in range(stream.first_state(), 1000):
            if state == 600 and rank == 1 and sys.argv[1] == "fail":
                while not stored.journalled_states(pathlib.Path("scan.h5.journal")):
                    time.sleep(0.01)
                raise KeyError("lost")
            stream.push(state, [state])
    """)
    run_script(tmp_path, script, "fail", check=False, reducer=("--block-states", 100))
    with pytest.warns(UserWarning, match="incomplete"):
        stored = len(prodstream.load(tmp_path / "scan.h5"))
    assert 0 < stored <= 600
    assert f"from {stored - 3}" in run_script(tmp_path, script, "pass", reducer=["--resume"]).stdout
    assert prodstream.load(tmp_path / "scan.h5").value.tolist() == [s * s for s in range(1000)]


def test_the_model_example_and_the_example_that_reads_it(tmp_path):
    options = (*FAITHFUL, *grid(dict(centre="60:90:61", scale="5:20:31")), "--shards", 3)
    run_script(tmp_path, (ROOT / "examples" / "own_model.py").read_text(), *options)
    scan = prodstream.load(tmp_path / "scan.h5")
    centre, scale = scan.parameters["centre"], scan.parameters["scale"]
    distances = np.abs(WAITING - centre[:, None]).sum(axis=1)
    expected = -272 * np.log(2 * scale) - distances / scale - np.log(scale)
    np.testing.assert_allclose(scan.log_abs, expected, rtol=1e-13)
    assert scan.attributes["model"] == "laplace"

    reader = [sys.executable, ROOT / "examples" / "read_results.py", tmp_path / "scan.h5"]
    mean = np.average(scale, weights=np.exp(expected - expected.max()))
    assert f"scale: best 11.5, mean {mean:.3f}" in subprocess.check_output(reader, text=True)


def test_a_model_of_all_columns(tmp_path):
    script = START + textwrap.dedent("""
        import math
        def poisson(table, intercept, *slopes):
            counts, *columns = table.values()
            eta = intercept + sum(slope * x for slope, x in zip(slopes, columns))
            return counts * eta - np.exp(eta) - [math.lgamma(count + 1) for count in counts]
        prodstream.run_model(poisson, op="log_product", columns="all",
                             parameters=lambda names: ["intercept", *names[1:]])
    """)
    run_script(
        tmp_path, script, "--data", DATA / "randhie.csv", "--column", "mdvis", *grid(RAND_FIT)
    )
    assert prodstream.load(tmp_path / "scan.h5").log_abs == pytest.approx([RAND_LOG], abs=1e-8)


def test_a_model_with_options_powers_and_a_prior(tmp_path):
    script = START + textwrap.dedent("""
        def model(x, a, *, power=0, row_factor=1.0):
            return np.full((len(a), len(x)), row_factor, np.float32), power * a.astype(int)
        prodstream.run_model(model, prior=lambda a: a)
    """)
    options = ("--grid", "a=1:100:100", "--power", 7, "--row-factor", 0.5, "--shards", 1)
    run_script(tmp_path, script, *FAITHFUL, *options, "--fold", "off")
    scan = prodstream.load(tmp_path / "scan.h5")
    assert scan.value.tolist() == [a * 2.0 ** (7 * a - 272) for a in range(1, 101)]
    assert scan.attributes["key"] == "--power 7 --row-factor 0.5"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("(x * a).T", "ValueError: the model's factors must have the shape"),
        ("{}[7]", "KeyError: 7"),
    ],
)
def test_a_mistake_in_a_model_ends_the_job(tmp_path, body, cause):
    script = f"{START}prodstream.run_model(lambda x, a: {body})"
    job = run_script(tmp_path, script, *FAITHFUL, "--grid", "a=1:2:3", check=False)
    assert job.returncode != 0
    assert re.search(f"rank [01].*{cause}", job.stderr)


@pytest.mark.parametrize("ending", ["open('missing.txt')", "raise SystemExit('missing.txt')"])
def test_a_failure_before_the_job_ends_the_launch(ending):
    script = f"from mpi4py import MPI\nimport prodstream\n{ending}"
    job = run((2, sys.executable, "-c", script), aggregator(), check=False)
    assert job.returncode != 0
    assert "missing.txt" in job.stderr


def test_an_exit_with_0_finishes_the_job(tmp_path):
    script = """
        assert sys.excepthook is sys.__excepthook__
        job.open(states=1, width=1).push(0, [3])
        sys.exit(0)
    """
    run_script(tmp_path, job_script(script))
    assert prodstream.load(tmp_path / "scan.h5").value.tolist() == [9]


def test_the_output_lies_in_the_folder_in_which_the_job_was_made(tmp_path):
    script = START + textwrap.dedent("""
        import os
        from mpi4py import MPI
        with prodstream.Job(MPI.COMM_WORLD, output="scan.h5") as job:
            os.chdir("inputs")
            job.open(states=1, width=1).push(0, [3])
    """)
    (tmp_path / "inputs").mkdir()
    run((1, sys.executable, "-c", script), cwd=tmp_path)
    assert prodstream.load(tmp_path / "scan.h5").value.tolist() == [3]


def test_a_struct_that_differs_from_the_library_is_refused():
    class Shorter(ctypes.Structure):
        _fields_ = prodstream._library.CResult._fields_[:2]

    with pytest.raises(ImportError, match="their result structs differ"):
        prodstream._library.mirrors("result")(Shorter)
