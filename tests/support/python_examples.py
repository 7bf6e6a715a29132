"""Runs the Python examples, and reads what they print."""

import sys

from launch import ROOT

EXAMPLES = ROOT / "examples"


def example(ranks, name):
    return (ranks, sys.executable, "-B", EXAMPLES / f"{name}.py")


def estimates(job):
    """From the lines `name value +- spread`."""
    lines = [line.split() for line in job.stdout.splitlines() if " +- " in line]
    return {name: (float(value), float(spread)) for name, value, _, spread in lines}
