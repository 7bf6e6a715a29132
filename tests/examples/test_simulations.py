"""The C and Fortran simulations, which get all their products back in each iteration."""

import re
from decimal import Decimal

import numpy as np
import pytest

from launch import BIN, run

NODES = {"PRODSTREAM_NODE_SIZE": "1"}


def check_track(lines, start):
    """At the source's own position, only the sensors' errors are left in the likelihood."""
    errors = np.tan(np.pi * ((np.arange(600) + 0.5) / 600 - 0.5))
    log_likelihood = -np.log(np.pi * (1 + errors**2)).sum()
    assert log_likelihood < np.log(5e-324)
    assert len(lines) == 5
    for iteration, (position, weight) in enumerate(lines):
        assert position == f"{start + iteration / 10:.3f}"
        wanted = (iteration + 1) * log_likelihood
        assert float(Decimal(weight).ln()) == pytest.approx(wanted, rel=1e-13)


def test_c_gives_the_same_track_on_one_rank_and_on_three_nodes():
    (output,) = {run((ranks, "simulation_c"), env=NODES).stdout for ranks in (1, 3)}
    check_track(re.findall(r"position (\S+), weight (\S+)", output), 3)


@pytest.mark.skipif(not (BIN / "simulation_fortran").exists(), reason="built without Fortran")
@pytest.mark.parametrize("env", [{}, NODES], ids=["one node", "several"])
def test_fortran_runs_a_team_on_each_part_of_a_split_communicator(env):
    output = run((5, "simulation_fortran"), env=env).stdout
    for team in 0, 1:
        check_track(re.findall(rf"team {team},.* position (\S+), weight (\S+)", output), 3 + team)
