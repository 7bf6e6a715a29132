"""Python's rounds and serve."""

import re
import sys
from pathlib import Path

import pytest

from launch import ROOT, run

PROGRAM = Path(__file__).parent / "programs" / "rounds.py"


@pytest.mark.parametrize("group_size", ["", "2"])
def test_rounds_and_serve(group_size):
    job = run((3, sys.executable, PROGRAM), env={"PRODSTREAM_GROUP_SIZE": group_size})
    assert job.stdout.count("all checks passed") == 3


def test_the_code_in_the_docs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/rounds.md").read_text(), re.DOTALL)
    assert len(blocks) > 1
    imports = "import numpy as np, prodstream\nfrom mpi4py import MPI\n"
    run((3, sys.executable, "-c", imports + "".join(blocks)))


SERVE = """
import contextlib, prodstream
from mpi4py import MPI
job = prodstream.Job(MPI.COMM_WORLD)
rank = job.workers().rank
with job.serve(lambda points: {terms}) as loglike, contextlib.suppress(Exception):
    loglike([1.0])
print("went on")
"""


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("points * (1 // rank)", "rank 0.*ZeroDivisionError"),
        ("points * (1 // (1 - rank))", "rank 1.*ZeroDivisionError"),
        ("points[0]", r"the terms must have the shape \(1, width\), not \(1,\)"),
    ],
)
def test_a_failure_in_the_terms_ends_the_job_though_the_caller_would_catch_it(terms, message):
    job = run((2, sys.executable, "-c", SERVE.format(terms=terms)), check=False)
    assert job.returncode != 0
    assert re.search(message, job.stderr)
    assert "went on" not in job.stdout
