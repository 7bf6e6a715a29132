"""Numbers arrive as they were given, or are refused with the cause."""

import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas
import pytest
import xarray

from launch import environment
from prodstream._arrays.containers import column_names
from prodstream._arrays.host import numbers
from prodstream._model.inputs import data_arrays, grid_words, state_arrays

ODD = 2**53 + 1


def arrived(table, drop_gaps=False):
    arrays, report = data_arrays(table, column_names(table), drop_gaps)
    assert not any(array.flags.writeable for array in arrays.values())
    lists = {name: array.tolist() for name, array in arrays.items()}
    return (lists, report) if drop_gaps else lists


class Lengths(np.ndarray):
    unit = "km"


class Frame:
    """It has its columns' names, but no keys()."""

    columns = ("t", "y")

    def __getitem__(self, name):
        return {"t": np.array([ODD, 1]), "y": np.array([0.5, 2])}[name]


def test_each_column_keeps_its_own_type():
    columns = {"seed": [ODD, 1], "dtype": [0.5, 2], "unit": ["m", "f"], "keys": [True, False]}
    frame = pandas.DataFrame(columns)
    for table in columns, frame, frame.astype(object), frame.convert_dtypes():
        assert arrived(table) == columns
    assert arrived(Frame()) == {"t": [ODD, 1], "y": [0.5, 2]}
    assert arrived({"X": frame[["dtype", "keys"]]}) == {"X": [[0.5, 1], [2, 0]]}
    assert arrived({"x": [2**70, 1]}) == {"x": [2.0**70, 1]}
    assert np.isnan(arrived(pandas.DataFrame({"x": [1, np.nan]}))["x"][1])


def test_a_label_or_an_attribute_is_no_unit():
    assert numbers(pandas.Series({"unit": 1, "units": 2}), "x").tolist() == [1, 2]
    assert numbers(xarray.DataArray([1.0], attrs={"units": "m"}), "x").tolist() == [1]
    assert len(arrived(pandas.date_range("2020", periods=2))["data"]) == 2


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.ones(2).view(Lengths), "unit km"),
        ([np.ones(2).view(Lengths)], "unit km"),
        (np.ma.masked_equal([1, 2], 2), "masked"),
        ([np.ma.masked_equal([1, 2], 2)], "masked"),
        ([1.0, np.ma.masked], "masked"),
        ([1, None], "missing"),
        (["f", np.nan], "missing"),
        (pandas.read_csv(io.StringIO("sex,x\nf,1\n,2\n")).sex, "missing"),
        (pandas.Series([1, None], dtype="Int64"), "missing"),
        (pandas.Series(["a", None], dtype="category"), "missing"),
        (pandas.DataFrame({"a": [1, None], "b": [1, 2]}, dtype="Float64"), "missing"),
        (pandas.to_datetime(["2020-01-01", None]), "missing"),
        ([1, 0, "none"], "mixes numbers with text, such as 'none'"),
        (pandas.Series([1, 0, "none"]), "mixes numbers with text"),
        (pandas.DataFrame({"a": [1], "b": ["x"]}), "mixes numbers with text"),
        ([ODD, 0.5], f"integer {ODD}"),
        ([[ODD], [0.5]], f"integer {ODD}"),
        ([2**63 + 1, -1], "no double holds"),
        ([10**400], "no double holds"),
        (pandas.DataFrame({"a": [ODD], "b": [0.5]}), f"integer {ODD}"),
        ([Decimal("0.1")], "not Decimal"),
        ({1, 2}, "not set"),
        ([1, pandas.NA], "missing"),
        ([[1, 2], [3]], "differ in length"),
    ],
)
def test_what_an_array_would_lose_is_refused(values, cause):
    for take in lambda: arrived({"x": values}), lambda: numbers(values, "x"):
        with pytest.raises((TypeError, ValueError), match=cause):
            take()


def test_an_integer_is_taken_if_a_double_holds_it():
    random = np.random.default_rng(1)
    drawn = [int(random.integers(2**54)) << int(random.integers(10)) for _ in range(300)]
    edges = [0, 2**53, ODD, 2**63 - 1, 2**63 - 1024, 2**63, 2**64 - 1, 2**64 - 2048]
    for whole in [*drawn, *edges, *(-each for each in drawn + edges if each <= 2**63)]:
        array = np.array([0, whole, 2**60], np.int64 if whole < 2**63 else np.uint64)
        if float(whole) == whole:
            assert numbers(array, "x") is array
        else:
            with pytest.raises(ValueError, match=f"integer {whole} in x"):
                numbers(array, "x")


@pytest.mark.parametrize(
    "axis",
    [
        ODD,
        np.int64(ODD),
        (0, ODD, 2),
        (2**53, 2**53 + 10, 11),
        np.arange(2**53, 2**53 + 3),
        np.array([0, 10**15 + 1, 2 * 10**15]),
        np.arange(3.0).view(Lengths),
        np.ones(()).view(Lengths),
        np.ma.masked_equal([1.0, 2, 3], 2),
    ],
)
def test_a_grid_changes_no_point(axis):
    with pytest.raises((TypeError, ValueError), match=r"grid\['a'\]"):
        grid_words({"a": axis})


def test_columns_are_not_paired_against_their_labels():
    a = pandas.Series([3.0, 1, 2])
    for table in {"a": a, "b": a.sort_values()}, {"a": a.to_xarray(), "b": a[::-1].to_xarray()}:
        for take in arrived, state_arrays:
            with pytest.raises(ValueError, match=r"\['a'\] and .*\['b'\] have different indexes"):
                take(table)
    assert arrived({"a": a[::-1], "b": a[::-1], "c": [0, 1, 2]})["b"] == [2, 1, 3]
    with pytest.raises(ValueError, match="2 columns named 'a'"):
        arrived(pandas.concat([a, a], axis=1, keys=["a", "a"]))


def test_dropping_gaps_names_their_columns_and_rounds_nothing():
    table = {
        "seed": pandas.Series([ODD, None, 3, 4, 5], dtype="Int64"),
        "list": [ODD, 2, None, 4, 5],
        "text": ["a", np.nan, "c", np.nan, "e"],
        "matrix": np.ma.masked_equal(np.arange(10).reshape(5, 2), 9),
        "whole": range(5),
        "scalar": 7,
    }
    lists, report = arrived(table, drop_gaps=True)
    assert list(lists.values()) == [[ODD], [ODD], ["a"], [[0, 1]], [0], 7]
    assert report.endswith(
        "4 of 5 rows for their gaps: 1 in 'seed', 1 in 'list', 2 in 'text', 1 in 'matrix'"
    )
    with pytest.raises(TypeError, match="unit km"):
        arrived({"x": np.array([1, np.nan]).view(Lengths)}, drop_gaps=True)


@pytest.mark.parametrize(("library", "make"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_frames_with_nulls(library, make):
    frame = getattr(pytest.importorskip(library), make)
    whole = {"seed": [ODD, 2], "y": [0.5, 1.5], "label": ["a", "b"]}
    assert arrived(frame(whole)) == whole
    assert state_arrays(frame({"a": [1, 2], "b": [0.5, 3]}))["b"].tolist() == [0.5, 3]
    assert numbers(frame({"a": [1, 2], "b": [0.5, 3]}), "rows").tolist() == [[1, 0.5], [2, 3]]
    with pytest.raises(ValueError, match="no double holds"):
        numbers(frame({"a": [ODD], "b": [0.5]}), "rows")
    with pytest.raises(ValueError, match="missing"):
        arrived(frame({"lists": [[ODD, None], [1, 2]]}))
    for name, values in whole.items():
        holed = frame(whole | {name: [values[0], None]})
        with pytest.raises(ValueError, match=f"{name}.*missing"):
            arrived(holed)
        lists, report = arrived(holed, drop_gaps=True)
        assert lists == {"seed": [ODD], "y": [0.5], "label": ["a"]}
        assert f"1 in '{name}'" in report


def test_the_units_of_pint():
    units = pytest.importorskip("pint").UnitRegistry()
    for values in np.ones(2) * units.km, [1 * units.km], np.ones(2) * units.km / units.m:
        with pytest.raises(TypeError, match="unit kilometer"):
            numbers(values, "x")


EVERY_PATH = f"""
import numpy as np, pandas, pytest, prodstream
from mpi4py import MPI
odd, series = np.array([{ODD}, 1]), pandas.Series([1.0, 2])
def refused(cause="no double holds"):
    return pytest.raises((ValueError, prodstream.Error), match=cause)
def scan(function=lambda seed: seed, **options):
    prodstream.run_model(function, op="sum", output="scan.h5", **options)
open("seeds.csv", "w").write("seed\\n1\\n{ODD}\\n")
for options in (
    dict(states=dict(seed=odd)),
    dict(states="seeds.csv"),
    dict(grid=dict(seed={ODD})),
    dict(states=dict(a=[1]), function=lambda a: odd[:1]),
    dict(states=dict(seed=[1]), prior=lambda seed: {ODD}),
    dict(grid=dict(a=1), function=lambda a, seed: a, argv=["model", "--grid", "seed={ODD}"]),
):
    with refused():
        scan(**options)
frame = pandas.DataFrame(dict(x=[1.0, 2, 4], note=[None, None, "checked"]))
scan(lambda data, a: a * data["x"], data=frame, drop_gaps=True, grid=dict(a=1))
assert prodstream.load("scan.h5").value.tolist() == [4]

with prodstream.Job(MPI.COMM_WORLD, arguments=["--no-output"]) as job:
    for call in (
        lambda: job.dot(odd, [1, 1]),
        lambda: job.dot([1, 1], odd),
        lambda: job.allreduce([odd]),
        lambda: job.allreduce([[1, 1]], weights=odd),
        lambda: job.open(weights=odd),
    ):
        with refused():
            call()
    with refused("different indexes"):
        job.dot(series, series[::-1])
    with refused("different indexes"):
        job.allreduce(series.to_frame().T, weights=series[::-1])
    assert job.dot(np.array([2**60, -(2**60)]), [2, 1]) == 2**60
    with job.serve(lambda points: points) as served, refused():
        served(odd)
    with job.open(width=2, parameters=["seed"]) as stream:
        for row, seed in (odd, [1]), ([1, 1], odd[:1]):
            with refused():
                stream.push(0, row, parameters=seed)
            with refused():
                stream.push_block(0, [row], parameters=[seed])
"""


LABELLED = """
import pandas, pytest, prodstream
from mpi4py import MPI
frame = pandas.DataFrame({"b": [10, 20], "a": [1, 2]})
with prodstream.Job(MPI.COMM_WORLD, "scan.h5") as job:
    with job.open(width=1, parameters=["a", "b"]) as stream:
        stream.push_block(0, [[1], [1]], parameters=frame)
        stream.push(2, [1], parameters=pandas.Series({"b": 30, "a": 3}))
        stream.push(3, [1], parameters=pandas.Series([4, 40]))
        with pytest.raises(ValueError, match="labels"):
            stream.push(4, [1], parameters=pandas.Series({"b": 50, "c": 5}))
stored = prodstream.load("scan.h5").parameters
assert (stored["a"].tolist(), stored["b"].tolist()) == ([1, 2, 3, 4], [10, 20, 30, 40])
"""


def test_pushed_parameters_go_by_their_labels(tmp_path):
    subprocess.run([sys.executable, "-c", LABELLED], cwd=tmp_path, env=environment(), check=True)


def test_every_call_that_takes_numbers(tmp_path):
    words = [sys.executable, "-c", EVERY_PATH]
    job = subprocess.run(words, cwd=tmp_path, env=environment(), capture_output=True, text=True)
    assert job.returncode == 0, job.stderr
    assert "dropped 2 of 3 rows for their gaps: 2 in 'note'" in job.stderr
