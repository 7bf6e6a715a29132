"""What a user does around a likelihood: gaps in the data, weights, and a run that grows."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas
import pytest
import xarray

import prodstream
from launch import DATA, aggregator, environment, run

GAPS = """
import sys, numpy as np, pandas, pytest, prodstream
frame = pandas.read_csv("gaps.csv")
forms = {
    "path": "gaps.csv",
    "frame": frame,
    "nullable": frame.convert_dtypes(),
    "masked": {name: np.ma.masked_equal(frame[name].fillna(-9).values, -9) for name in frame},
    "lists": {name: [None if np.isnan(x) else x for x in frame[name]] for name in frame},
}

def line(data, slope):
    return -((data["waiting"] - slope * data["eruptions"]) ** 2)

def scan(name, data, **options):
    prodstream.run_model(line, data=data, columns=["waiting", "eruptions"], name=name,
                         grid={"slope": (10, 20, 3)}, op="sum", output="scan.h5", **options)

for name in forms.keys() - {"frame"}:
    with pytest.raises((ValueError, prodstream.Error), match="drop.gaps"):
        scan(name, forms[name])
with pytest.raises(ValueError, match="every row"):
    scan("empty", frame.assign(waiting=np.nan), drop_gaps=True)
with pytest.raises(prodstream.Error, match="272"):
    scan("uneven", {"waiting": frame.waiting, "eruptions": [1.0]}, drop_gaps=True)
for name, data in forms.items():
    scan(name, data, drop_gaps=True)
prodstream.run_model(lambda data, slope: data["sign"] * line(data, slope), name="scalar", op="sum",
                     data={"sign": 1, **frame[["waiting", "eruptions"]]}, drop_gaps=True,
                     grid={"slope": (10, 20, 3)}, argv=[])
"""

WEIGHTED = """
import sys, numpy as np, prodstream
from mpi4py import MPI
with prodstream.Job(MPI.COMM_WORLD, output="scan.h5", resume=True) as job:
    counts = np.arange(0, 1200, 200)[job.workers().rank :: job.workers().size]
    outputs = {"likelihood": len(counts), "total": (len(counts), "sum")}
    options = {"outputs": outputs, "weights": np.tile(counts, 2), "parameters": ["n"]}
    with job.open(states=int(sys.argv[1]), **options) as stream:
        for n in range(stream.first_state(), int(sys.argv[1])):
            stream.push(n, np.r_[1 / (3 + n + counts), n + counts], parameters=[n])
"""


def test_a_model_on_data_with_gaps(tmp_path):
    frame = pandas.read_csv(DATA / "faithful.csv").assign(unused=np.nan)
    frame.loc[::7, "waiting"] = frame.loc[::5, "eruptions"] = np.nan
    frame.to_csv(tmp_path / "gaps.csv", index=False)
    subprocess.run([sys.executable, "-c", GAPS], cwd=tmp_path, env=environment(), check=True)

    whole = frame.drop(columns="unused").dropna()
    wanted = [-((whole.waiting - slope * whole.eruptions) ** 2).sum() for slope in (10, 15, 20)]
    for name in ("path", "frame", "nullable", "masked", "lists", "scalar"):
        assert prodstream.load(tmp_path / "scan.h5", name).value == pytest.approx(wanted, rel=1e-13)


def test_a_weighted_run_grows_under_each_way_of_launching(tmp_path):
    program = (sys.executable, "-c", WEIGHTED)
    subprocess.run([*program, "3"], cwd=tmp_path, env=environment(), check=True)
    run((2, *program, 25), cwd=tmp_path)
    run((3, *program, 30), aggregator(), cwd=tmp_path)

    counts = range(0, 1200, 200)
    assert pow(1 / 203, 200) == 0
    loaded = prodstream.load(tmp_path / "scan.h5").to_xarray()
    with xarray.open_dataset(tmp_path / "scan.h5") as opened:
        assert all(np.array_equal(opened[name], loaded[name]) for name in ["n", *loaded])
    assert loaded.n.values.tolist() == list(range(30))
    for n in range(30):
        assert loaded.total_value[n] == sum(count * (n + count) for count in counts)
    for n in (2, 3, 24, 25, 29):
        exact = np.prod([Fraction(1 / (3 + n + count)) ** count for count in counts])
        assert loaded.likelihood_mantissa[n] == float(exact * 2 ** -int(loaded.exponent[n]))
