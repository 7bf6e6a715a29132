"""Formulas in whole jobs. Those that need a GPU are skipped without one."""

import functools
import shutil
from pathlib import Path

import numpy as np
import pytest

import prodstream
from exact import read_results
from launch import DATA, aggregator, events, run
from real_data import FAITHFUL_FIT, FAITHFUL_LOG, RAND_FIT, RAND_LOG, grid, mixture, poisson

FAITHFUL = ("--data", DATA / "faithful.csv", "--column", "waiting")
ERUPTIONS, WAITING = np.loadtxt(DATA / "faithful.csv", delimiter=",", skiprows=1).T
JSON = ("--log-format", "json")


@functools.cache
def on_gpu():
    return run(mixture(1, *grid(FAITHFUL_FIT), "--device", "gpu", "--no-output"), check=False)


@pytest.fixture
def _gpu():
    if "no usable GPU" in on_gpu().stderr:
        pytest.skip("needs a GPU")


def shares(job):
    return {entry["device"]: entry["share"] for entry in events(job.stderr, "share")}


def test_laplace(tmp_path):
    axes = grid({"centre": "60:90:31", "scale": "5:20:16"})
    job = run((2, "laplace", *FAITHFUL, *axes, "-o", tmp_path / "out.h5", *JSON))
    centre, scale = np.meshgrid(np.arange(60, 91), np.arange(5, 21), indexing="ij")
    wanted = -272 * np.log(2 * scale) - abs(WAITING - centre[..., None]).sum(axis=2) / scale
    np.testing.assert_allclose(
        read_results(tmp_path / "out.h5")["log_abs"], wanted.flat, rtol=1e-14
    )
    assert shares(job) == {"CPU": 1}


@pytest.mark.parametrize("shards", [1, 5])
def test_a_regression_has_its_own_parameter_and_one_prior(tmp_path, shards):
    axes = grid({"sigma": "0.01:6:2", "intercept": 33.5, "eruptions": 10.7})
    run((2, "regression", *FAITHFUL, *axes, "--shards", shards, "-o", tmp_path / "out.h5"))
    sigma = np.array([0.01, 6])
    squares = ((WAITING - 33.5 - 10.7 * ERUPTIONS) ** 2).sum()
    wanted = -squares / 2 / sigma**2 - 136 * np.log(2 * np.pi) - 273 * np.log(sigma)
    np.testing.assert_allclose(read_results(tmp_path / "out.h5")["log_abs"], wanted, rtol=1e-14)


def test_far_outliers_count_whatever_the_shards(tmp_path):
    (tmp_path / "x.csv").write_text("x\n" + ("61\n" * 99 + "1e6\n") * 10)
    # The last two are past the exponent's range: in all shards together, and in each alone.
    sigmas = [5, 1.5e-3, 3e-4, 1e-5]
    (tmp_path / "states.csv").write_text("".join(f"1.0 61 {s} 0 1\n" for s in sigmas))
    model = ("prodstream-worker", "normal-mixture", "--data", "x.csv", "--states", "states.csv")
    logs = []
    for options in [("--shards", 1), ("--shards", 200), ("--shards", 7, "--fold", "off")]:
        run((2, *model, *options), aggregator("-o", "out.h5", "--overwrite"), cwd=tmp_path)
        logs.append(list(read_results(tmp_path / "out.h5")["log_abs"]))
    wanted = [-5 * (999939 / s) ** 2 - 1000 * np.log(s * np.sqrt(2 * np.pi)) for s in sigmas[:2]]
    assert logs[0] == logs[1] == logs[2] == pytest.approx([*wanted, -np.inf, -np.inf], rel=1e-14)


@pytest.mark.parametrize(("memory", "shards"), [(272 * 8, 1), (272 * 8 - 1, 2)])
def test_a_formula_needs_memory_for_its_data_alone(memory, shards):
    job = run(mixture(1, *grid(FAITHFUL_FIT), "--memory", memory, "--no-output", *JSON))
    assert [entry["sources"] for entry in events(job.stderr, "open")] == [shards]


def test_a_cpp_formula_takes_arrays_and_gives_several_outputs(tmp_path):
    run((2, "array-formula", tmp_path / "out.h5"))
    t, y, rate = np.array([0.5, 1, 4]), np.array([3, 2, 1]), np.array([1, 2])
    decay = prodstream.load(tmp_path / "out.h5", "decay")
    wanted = 3 * np.log(rate / -np.expm1(-5 * rate)) - rate * (t.sum() + 1000)
    np.testing.assert_allclose(decay.log_abs, wanted, rtol=1e-15)
    assert list(decay.outputs["squares"].value) == [((y - each) ** 2).sum() for each in rate]
    prepared = prodstream.load(tmp_path / "out.h5", "prepared")
    np.testing.assert_allclose(prepared.value, np.prod(4**t + 2 ** -(t * t)), rtol=1e-15)


@pytest.mark.parametrize(
    ("model", "axes"),
    [
        ("normal-mixture", "weight=0:0.4:2 mu1=54 sigma1=0.01:6:2 mu2=80 sigma2=0.1:6:2"),
        ("poisson", "intercept=3:4:3 eruptions=0:0.2:2"),
    ],
)
def test_results_of_the_released_models_resume(tmp_path, model, axes):
    shutil.copytree(Path(__file__).parent / "released", tmp_path, dirs_exist_ok=True)
    stored = tmp_path / (model.removeprefix("normal-") + ".csv")
    scan = (1, "prodstream-worker", model, *FAITHFUL, *(f"--grid={axis}" for axis in axes.split()))
    run((*scan, "-o", stored, "--resume"))
    run((*scan, "-o", tmp_path / "new.csv"))
    old, new = (prodstream.load(path).log_abs for path in (stored, tmp_path / "new.csv"))
    np.testing.assert_allclose(new, old, rtol=1e-14)


def test_asking_for_a_gpu_that_is_not_there_says_so():
    job = run(mixture(1, *grid(FAITHFUL_FIT), "--device", "gpu:99", "--no-output"), check=False)
    assert job.returncode != 0
    assert "--device gpu:99: no usable GPU" in job.stderr


@pytest.mark.usefixtures("_gpu")
def test_gpu_gives_the_published_values(tmp_path):
    options = ("--device", "gpu", "-o", tmp_path / "fit.h5", "--overwrite", *JSON)
    for workers, wanted in [
        (mixture(1, *grid(FAITHFUL_FIT), *options), FAITHFUL_LOG),
        (poisson(1, *grid(RAND_FIT), *options), RAND_LOG),
    ]:
        assert shares(run(workers)) == {"GPU": 1}
        assert read_results(tmp_path / "fit.h5")["log_abs"] == pytest.approx([wanted], abs=1e-10)


@pytest.mark.usefixtures("_gpu")
def test_gpu_has_a_few_states_to_itself():
    scan = grid(FAITHFUL_FIT | {"mu1": "50:60:32"})
    workers = mixture(2, *scan), mixture(1, *scan, "--device", "gpu")
    # The CPUs rightly step in whenever other programs hold the GPU up.
    tries = (shares(run(*workers, aggregator("--no-output", *JSON))) for _ in range(40))
    assert {"GPU": 1} in tries


@pytest.mark.usefixtures("_gpu")
def test_gpu_carries_a_tables_parameters_and_resumes_its_scan(tmp_path):
    points = np.array(list(FAITHFUL_FIT.values())) * np.linspace(0.9, 1.1, 60_000)[:, None]
    np.savetxt(
        tmp_path / "states.csv",
        points,
        delimiter=",",
    )

    def scan(device, output, *options):
        model = mixture(1, "--states", "states.csv", "--device", device, "--memory", "8M")
        run(model, aggregator("-o", output, *options), cwd=tmp_path)
        return [line for line in (tmp_path / output).read_text().splitlines() if line[0] != "#"]

    same = scan("cpu", "cpu.csv") == scan("gpu", "gpu.csv") == scan("gpu", "cpu.csv", "--resume")
    assert same


@pytest.mark.usefixtures("_gpu")
@pytest.mark.parametrize(
    ("model", "axes"),
    [
        (mixture, FAITHFUL_FIT | {"mu1": "40:70:1000", "sigma1": "0.01:9:1000"}),
        (poisson, RAND_FIT | {"intercept": "-3:2:200", "disea": "-1:0.1:200"}),
    ],
)
def test_gpu_cpu_and_mixed_runs_agree_to_the_bit(tmp_path, model, axes):
    def results(*devices, shards=1):
        programs = [model(1, *grid(axes), "--shards", shards, "--device", d) for d in devices]
        job = run(*programs, aggregator("-o", tmp_path / "out.h5", "--overwrite", *JSON))
        assert set(shares(job)) == {device.upper() for device in devices}
        stored = read_results(tmp_path / "out.h5")
        return [stored[name].tobytes() for name in ("mantissa", "exponent", "log_abs")]

    same = results("gpu") == results("cpu", "cpu") == results("gpu", "cpu", "cpu", shards=3)
    assert same
