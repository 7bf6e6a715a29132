import subprocess
import sys
import textwrap

import pytest

import launch
import python_package  # noqa: F401

PROLOGUE = """
import os, signal, sys, time
import numpy as np, prodstream, pytest

def parabola(x, mu):
    return -((x - mu) ** 2)

def scan(centre=1.0, function=parabola, output="scan.h5", points=5, **options):
    return prodstream.run_model(function, data=np.array([float(centre)]), op="log_product",
                                states={"mu": np.arange(points)}, output=output, **options)
"""
WITH_MPI = "from mpi4py import MPI\nworld = MPI.COMM_WORLD\n"


@pytest.fixture
def ranks(tmp_path):
    """ranks(count, text, *other_programs) launches that Python program, which has mpi4py."""

    def run(count, text, *others, **options):
        (tmp_path / "script.py").write_text(PROLOGUE + WITH_MPI + textwrap.dedent(text))
        return launch.run((count, sys.executable, "script.py"), *others, cwd=tmp_path, **options)

    return run


@pytest.fixture
def serial(tmp_path):
    """serial(text) runs that Python program with no launcher."""

    def run(text, status=0):
        (tmp_path / "script.py").write_text(PROLOGUE + textwrap.dedent(text))
        ended = subprocess.run(
            [sys.executable, "script.py"],
            cwd=tmp_path,
            env=launch.environment(),
            capture_output=True,
            text=True,
            timeout=launch.HANG_SECONDS,
        )
        assert ended.returncode == status, ended.stderr
        return ended

    return run
