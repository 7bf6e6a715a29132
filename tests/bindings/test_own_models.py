"""Python models on a program's own arrays, and what happens when a model misbehaves."""

import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import prodstream
from launch import ROOT, aggregator, environment, run

START = """
import sys
import numpy as np, prodstream
t = np.linspace(0, 1, 3000)
y = np.sin(7 * t)
a, b = np.linspace(-1, 1, 101), np.linspace(2, 3, 101)
data, states = {"t": t, "y": y}, {"a": a, "b": b}
def line(data, a, b):
    return -((data["y"] - a - b * data["t"]) ** 2)
"""
T = np.linspace(0, 1, 3000)
Y = np.sin(7 * T)
A, B = np.linspace(-1, 1, 101), np.linspace(2, 3, 101)


def line(a, b):
    return -((Y - np.c_[a] - np.c_[b] * T) ** 2).sum(axis=1)


def script(folder, text, ranks=2, *arguments, launched=None, check=True):
    (folder / "model.py").write_text(START + textwrap.dedent(text))
    programs = [(ranks, sys.executable, "model.py", *arguments), *filter(None, [launched])]
    return run(*programs, cwd=folder, check=check)


def stored(folder, stream="scan", output=None):
    scan = prodstream.load(folder / "scan.h5", stream)
    return (scan.outputs[output] if output else scan).log_abs


def refused(job, pattern):
    assert job.returncode != 0
    assert re.search(pattern, job.stderr), job.stderr


def test_a_script_with_no_launcher_and_arguments_of_its_own(tmp_path):
    text = """
prodstream.run_model(line, data=data, states=states, op="log_product", output="scan.h5")
assert len(prodstream.load("scan.h5").log_abs) == 101
for attempt in {"a": a}, {"a": a, "b": b[1:]}:
    try:
        prodstream.run_model(line, data=data, states=attempt, output="scan.h5")
    except prodstream.Error as error:
        print(error)
grid = {"b": (1, 100, 3, "log"), "a": np.linspace(0, 1, 2)}
frame = np.rec.fromarrays([y, np.full(len(y), "x"), t], names="y,label,t")
prodstream.run_model(line, data=frame, grid=grid, op="log_product", name="grid", output="scan.h5")
"""
    (tmp_path / "model.py").write_text(START + text)
    words = [sys.executable, "model.py", "-f", "kernel.json"]
    output = subprocess.check_output(words, cwd=tmp_path, env=environment(), text=True)
    assert "no value is given for: b" in output
    assert "'a' has 101 rows, but 'b' has 100" in output
    assert stored(tmp_path) == pytest.approx(line(A, B), rel=1e-13)
    assert prodstream.load(tmp_path / "scan.h5", "scan").parameters["b"].tolist() == B.tolist()
    wanted = line([0, 1] * 3, np.repeat([1, 10, 100], 2))
    assert stored(tmp_path, "grid") == pytest.approx(wanted, rel=1e-13)


def test_a_job_of_one_process_outlives_each_failure(tmp_path):
    text = """
        import pytest
        def scan(function=line, output="scan.h5", **options):
            prodstream.run_model(function, data=data, states=states, op="log_product", name="line",
                                 output=output, **options)
        def failing(error):
            def model(data, a, b):
                if (a > 0.5).any():
                    raise error
                return line(data, a, b)
            return model
        with pytest.raises(prodstream.Error, match="state 76 .*no convergence"):
            scan(failing(RuntimeError("no convergence")))
        with pytest.raises(KeyboardInterrupt):
            scan(failing(KeyboardInterrupt()), resume=True)
        scan(resume=True)
        for output, cause in ("a.txt", "must end in"), ("scan.h5", "exists"), ("no/a.h5", "no/a"):
            with pytest.raises(prodstream.Error, match=cause):
                scan(output=output)
        with pytest.raises(prodstream.Error, match="state"):
            scan(lambda data, a, b: 2 * line(data, a, b), resume=True)
        scan(output="last.h5")
    """
    script(tmp_path, text, 1)
    assert stored(tmp_path, "line") == pytest.approx(line(A, B), rel=1e-13)
    assert prodstream.load(tmp_path / "last.h5").complete


def test_an_output_is_a_file_and_not_its_spelling(tmp_path):
    text = """
        import os
        def scan(output=None, **options):
            prodstream.run_model(line, data=data, states=states, output=output, **options)
        for output in "scan.h5", "./scan.h5", os.path.abspath("scan.h5"), "link/scan.h5":
            scan(output, overwrite=True)
        os.chdir("other")
        scan("scan.h5")
        scan(argv=["model", "--no-output"])
        scan()
    """
    (tmp_path / "other").mkdir()
    (tmp_path / "link").symlink_to(".")
    script(tmp_path, text)
    assert prodstream.streams(tmp_path / "scan.h5") == ["scan", "line", "line2", "line3"]
    others = [prodstream.streams(path) for path in (tmp_path / "other").glob("*.h5")]
    assert others == [["scan"], ["scan"]]


def test_a_launched_aggregator_says_that_it_has_one_output(tmp_path):
    text = """
        for output in "scan.h5", "other.h5":
            prodstream.run_model(line, data=data, states=states, output=output)
    """
    job = script(tmp_path, text, launched=aggregator())
    assert job.stderr.count("but a launched aggregator keeps all scans in its one file") == 1
    assert prodstream.streams(tmp_path / "scan.h5") == ["scan", "line"]


def test_a_resume_checks_the_arrays(tmp_path):
    text = """
        if len(sys.argv) > 1: globals()[sys.argv[1]][77] += 1e-9
        prodstream.run_model(line, data=data, states=states, op="log_product", output="scan.h5",
                             resume=True)
    """
    script(tmp_path, text)
    script(tmp_path, text, 3)
    refused(script(tmp_path, text, 1, "y", check=False), "data")
    refused(script(tmp_path, text, 1, "b", check=False), "parameter table")
    assert stored(tmp_path) == pytest.approx(line(A, B), rel=1e-13)


def test_a_resume_compares_states_unless_they_are_random(tmp_path):
    text = """
        prodstream.run_model(lambda data, a, b: np.random.random(len(a)), states=states,
                             output="scan.h5", resume=True, random=len(sys.argv) > 1)
    """
    script(tmp_path, text, 1, "random")
    first = stored(tmp_path)
    refused(script(tmp_path, text, 1, check=False), "option 'random'")
    script(tmp_path, text, 1, "random")
    assert stored(tmp_path).tolist() == first.tolist()


@pytest.mark.parametrize(("array", "what"), [("y", "data arrays"), ("a", "arrays of states")])
def test_ranks_with_different_arrays_are_refused(tmp_path, array, what):
    text = f"""
        from mpi4py import MPI
        {array}[5] += MPI.COMM_WORLD.rank
        prodstream.run_model(line, data=data, states=states, output="scan.h5")
    """
    refused(script(tmp_path, text, check=False), f"rank 1.*{what}")


@pytest.mark.parametrize("options", [[], ["--fold", "off"], ["--shards", "3"]])
def test_several_outputs_and_one_number_a_state(tmp_path, options):
    text = """
        def model(data, a, b):
            terms = line(data, a, b)
            count = np.full(len(a), len(data["t"]))
            return {"count": count, "fit": terms, "again": terms.sum(axis=1)}
        outputs = {"fit": "log_product", "again": "log_product", "count": "sum"}
        prodstream.run_model(model, data=data, states=states, outputs=outputs,
                             prior=lambda a, b: a, output="scan.h5", argv=sys.argv)
    """
    script(tmp_path, text, 2, *options)
    outputs = {name: stored(tmp_path, "scan", name) for name in ("fit", "again", "count")}
    assert outputs["fit"] == pytest.approx(line(A, B) + A, rel=1e-13)
    assert outputs["again"] == pytest.approx(line(A, B), rel=1e-13)
    assert np.exp(outputs["count"]) == pytest.approx(3000)


def test_a_model_sees_its_whole_data_unless_it_may_be_split(tmp_path):
    text = """
        def model(x, a):
            return np.full(len(a), 2.0)  # Once for each shard.
        prodstream.run_model(model, data=y, grid={"a": 1}, output="scan.h5", overwrite=True,
                             argv=sys.argv[1:], splittable=sys.argv[1] == "splittable")
    """
    for arguments, shards in (["whole"], 1), (["splittable"], 2), (["whole", "--shards", "5"], 5):
        script(tmp_path, text, 3, *arguments)
        assert stored(tmp_path) / np.log(2) == pytest.approx([shards])
    job = script(tmp_path, text, 1, "whole", "--memory", "30K", check=False)
    refused(job, "Raise --memory.*--shards 2 or declare the model splittable")


def test_a_model_may_keep_what_it_is_given(tmp_path):
    np.savetxt(tmp_path / "y.txt", Y, header="y")
    text = """
        import contextlib
        kept = []
        def model(data, a):
            x = data.pop("y")
            kept.append((x, x.tobytes(), a, a.tobytes()))
            with contextlib.suppress(ValueError):
                x.flags.writeable = True
                x[:] = 0
            return -((x - a) ** 2)
        def prior(a):
            with contextlib.suppress(ValueError):
                a[:] = 0
            return 0
        prodstream.run_model(model, data="y.txt", columns=["y"], states={"a": a}, prior=prior,
                             op="log_product", splittable=True, memory="30K", output="scan.h5")
        assert all((x.tobytes(), a.tobytes()) == (was, too) for x, was, a, too in kept)
    """
    script(tmp_path, text)
    assert stored(tmp_path) == pytest.approx(line(A, 0 * B), rel=1e-13)


FAILING = """
    def model(data, a, b):
        if np.isin(a, [-1, 0.5]).any():
            raise RuntimeError("no convergence")
        return line(data, a, b)
    prodstream.run_model(model, data=data, states=states, op="log_product", argv=sys.argv)
"""


def test_a_state_that_raises_is_named_and_can_be_recorded_as_nan(tmp_path):
    launched = aggregator("-o", "scan.h5", "--resume")
    job = script(tmp_path, FAILING, launched=launched, check=False)
    refused(job, r"state (0 \(a=-1, b=2\)|75 \(a=0.5, b=2.75\)): RuntimeError: no convergence")
    job = script(tmp_path, FAILING, 2, "--on-error", "nan", launched=launched)
    assert "state 75 (a=0.5, b=2.75): RuntimeError: no convergence; its result is NaN" in job.stderr
    wanted = line(A, B)
    wanted[[0, 75]] = np.nan
    np.testing.assert_allclose(stored(tmp_path), wanted, rtol=1e-13)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("line(data, a, b).T", "must have the shape"),
        ("line(data, a, b).sum()", "must have the shape"),
        ("{'fit': a}", r"say outputs=\['fit'\]"),
        ("sys.exit(3)", "SystemExit"),
    ],
)
def test_a_mistake_is_not_recorded_as_nan(tmp_path, body, cause):
    text = (
        f"prodstream.run_model(lambda data, a, b: {body}, data=data, states=states, on_error='nan')"
    )
    refused(script(tmp_path, text, 1, check=False), cause)


@pytest.mark.parametrize("options", [[], ["--shards", 2], ["--shards", 3, "--fold", "off"]])
def test_the_same_in_cpp(tmp_path, options):
    run((2, "array-model", "--on-error", "nan", *options), cwd=tmp_path)
    t, y = np.arange(5), np.array([1, 3, 2, 5, 4])
    for stream, a, b in ("scan", [1] * 3, [0.5, 1, 2]), ("listed", [2, np.nan, 4], [0.5, 0, -1]):
        wanted = b - ((y - np.c_[a] - np.c_[b] * t) ** 2).sum(axis=1)
        np.testing.assert_array_equal(stored(tmp_path, stream, "fit"), wanted)
        np.testing.assert_allclose(np.exp(stored(tmp_path, stream, "rows")), 5 + 0 * wanted)


def test_a_state_that_throws_in_cpp_is_named(tmp_path):
    job = run((2, "array-model"), cwd=tmp_path, check=False)
    refused(job, r"state 1 \(a=3, b=0\): no convergence")
    assert len(stored(tmp_path, "scan", "fit")) == 3


def test_the_manuals_example(tmp_path):
    code = (ROOT / "docs" / "models.md").read_text().split("```python")[1].split("```")[0]
    job = run((1, sys.executable, "-c", code), cwd=tmp_path)
    assert "{'a': 3.0, 'b': 0.5}" in job.stdout
