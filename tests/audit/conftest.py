import sys
import textwrap

import pytest

import python_package  # noqa: F401
from faulty import attempt

PROLOGUE = """
import os, signal, sys, time
import numpy as np, prodstream, pytest
from mpi4py import MPI
"""


@pytest.fixture
def output(tmp_path):
    return tmp_path / "scan.h5"


@pytest.fixture
def python(tmp_path):
    """python(text, *arguments) runs that program, after its imports, and returns the ended job.

    It must exit with `status`, where None stands for any failure.
    """

    def run(text, *arguments, ranks=1, beside=(), status=0):
        (tmp_path / "script.py").write_text(PROLOGUE + textwrap.dedent(text))
        ended = attempt((ranks, sys.executable, "script.py", *arguments), *beside, cwd=tmp_path)
        assert ended.returncode == status or (status is None and ended.returncode), ended.stderr
        return ended

    return run
