"""Result, load() and plot."""

import json
import math
import os
import pickle
import shutil
import subprocess
import sys
from fractions import Fraction

import h5py
import numpy as np
import pytest
import xarray

import prodstream
from exact import read_results
from launch import ROOT, aggregator, run
from prodstream import Error, Result, load
from prodstream._plot.run import draw_run
from prodstream._plot.scan import draw_scan
from pushing import SUM, driver, factor_options
from real_data import FAITHFUL_FIT, RAND_FIT, grid, mixture, poisson

# The first sigma1 is negative, so those states are NaN.
GRID = FAITHFUL_FIT | dict(mu1="20:60:9", sigma1="-1:8:4", mu2="79:81:3")
SHAPE = (1, 9, 4, 3, 1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for name in ("scan.h5", "scan.csv"):
        job = run(mixture(1, *grid(GRID)), aggregator("-o", folder / name, "--log-format", "json"))
    (folder / "run.log").write_text(job.stdout + job.stderr)
    return folder


def plot(*arguments):
    command = [sys.executable, "-m", "prodstream", "plot", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_result_keeps_its_range():
    tiny = Result.from_double(2.0**-1000) * 2.0**-1000
    assert (tiny.mantissa, tiny.exponent, float(tiny)) == (0.5, -1999, 0)
    assert str(tiny) == "8.7098098162172167e-603"
    assert tiny and not tiny - tiny
    assert -tiny < 0 < tiny <= tiny < 2 * tiny and tiny >= tiny
    assert sum([tiny] * 3) / tiny == 3 and (1 / tiny).exponent == 2001 and 1 - tiny == 1
    assert Result.from_log(math.nan) != Result.from_log(math.nan)
    assert pickle.loads(pickle.dumps(tiny)) == tiny
    with pytest.raises(TypeError):
        tiny * "2"


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("_job", ["AggregatorInfo"]),
        ("_options", ["Fold", "Gather", "Op"]),
        ("_outcome", ["Outcome", "Summary"]),
        ("_result", ["Result", "Results"]),
        ("_scan", ["Best", "Scan", "StoredOutput"]),
    ],
)
def test_pickles_of_earlier_versions_find_their_classes(module, names):
    for name in names:
        assert pickle.loads(f"cprodstream.{module}\n{name}\n.".encode()).__name__ == name


@pytest.mark.parametrize("name", ["scan.h5", "scan.csv"])
def test_a_grid_whose_products_underflow(folder, name):
    scan = load(folder / name)
    stored = read_results(folder / "scan.h5")
    assert scan.results.records.tobytes() == stored.tobytes()
    assert scan.complete and scan.shape == SHAPE and not (scan.value > 0).any()
    np.testing.assert_array_equal(scan.grid(), stored["log_abs"].reshape(SHAPE))
    assert scan.axes["sigma1"].tolist() == [-1, 2, 5, 8]
    assert scan.best.parameters == FAITHFUL_FIT | dict(mu1=55, sigma1=5, mu2=80)

    exact = [0 if math.isnan(m) else Fraction(m) * Fraction(2) ** e for m, e, _ in stored.tolist()]
    shares = (np.array(exact) / sum(exact)).reshape(SHAPE)
    np.testing.assert_allclose(scan.grid(scan.weights()), shares.astype(float), 1e-14, 1e-300)
    pairs = shares.sum(axis=(0, 3, 4)).T
    np.testing.assert_allclose(scan.marginal("sigma1", "mu1"), pairs.astype(float), 1e-14, 1e-300)
    logs = [math.log(s.numerator) - math.log(s.denominator) if s else -math.inf for s in pairs.flat]
    assert min(set(logs) - {-math.inf}) < -800
    np.testing.assert_allclose(scan.log_marginal("sigma1", "mu1").ravel(), logs, atol=1e-9)
    np.testing.assert_array_equal(scan.profile("mu1"), np.nanmax(scan.grid(), axis=(0, 2, 3, 4)))
    with pytest.raises(Error, match="no parameter 'mu'; it has weight, mu1"):
        scan.marginal("mu")


def test_a_grid_in_xarray_pandas_and_h5py(folder):
    path = folder / "scan.h5"
    scan = load(path)
    grid = scan.to_xarray()
    assert grid.log_abs.dims == tuple(GRID) and grid.sigma1.values.tolist() == [-1, 2, 5, 8]
    assert grid.log_abs.sel(scan.best.parameters) == scan.best.result.log_abs
    for group in (None, "scan/grid"):
        with xarray.open_dataset(path, group=group) as opened:
            assert opened.log_abs.sel(scan.best.parameters) == scan.best.result.log_abs
            xarray.testing.assert_equal(opened, grid)
    with xarray.open_dataset(path, group="scan") as opened:
        assert set(opened.coords) == set(GRID)
        table = scan.to_pandas()
        assert opened.to_dataframe()[table.columns].equals(table)
    with h5py.File(path) as file:
        assert file["scan/log_abs"].shape == (108,) and tuple(file["scan"].attrs["shape"]) == SHAPE
        assert file["log_abs"].dims[1][0][...].tolist() == list(range(20, 61, 5))


def fixture_forms(version):
    folder = ROOT / "tests" / "store" / f"format-{version}"
    return [folder / name for name in ("result.h5", "result.csv", "killed.h5")]


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_gives_the_same_from_hdf5_csv_and_a_journal(version):
    first, *others = fixture_forms(version)
    names = ["grid", "table", "sums", "empty", "fit", "100%"][: 2 + 2 * version]
    for path in others:
        assert prodstream.streams(path) == prodstream.streams(first) == names
        for name in names:
            assert load(path, name).to_pandas().equals(load(first, name).to_pandas())
            xarray.testing.assert_identical(
                load(path, name).to_xarray(), load(first, name).to_xarray()
            )
        assert load(path, "grid").axes["mu"].tolist() == [0.1, 0.2, 0.30000000000000004, 0.4]


@pytest.mark.parametrize("path", fixture_forms(2), ids=lambda path: path.name)
def test_outputs_parameters_and_logarithmic_axes(path):
    fit = load(path, "fit")
    ops = [(name, output.op) for name, output in fit.outputs.items()]
    assert ops == [("gene", "product"), ("d/dmu", "sum"), ("=prior", "log_product")]
    assert fit.outputs["gene"][6] == fit.results[6] == Result(0.625, -6_000_000_042, fit.log_abs[6])
    assert fit.outputs["d/dmu"].value[5] == 40 and fit.outputs["=prior"].log_abs[6] == 2
    assert fit.parameters["value"][6] == fit.to_pandas()["value"][6] == 2
    assert fit.attributes["key"] == "caf\udce9" and "m\udcfc" in fit.parameters
    assert fit.to_xarray()["d/dmu_value"][5] == 40
    decay = load(path, "100%").to_xarray()
    assert decay.log_abs.dims == ("rate", "state_")
    assert decay.rate.values.tolist() == [0.001, 0.01, 0.1, 1]


def test_load_starts_no_mpi(folder):
    code = "import sys, prodstream; prodstream.load(sys.argv[1]).weights(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, folder / "scan.csv"], text=True)
    assert "prodstream" in modules and not {"mpi4py", "pandas", "xarray"} & set(modules.split())


def test_an_incomplete_table_and_damaged_ones(folder, tmp_path):
    lines = (folder / "scan.csv").read_text().splitlines(keepends=True)
    table = tmp_path / "scan.csv"
    table.write_text("\ufeff" + "".join(lines[:51]), newline="\r\n")
    with pytest.raises(Error, match=r"scan\.csv\.json is missing"):
        load(table)
    shutil.copy(folder / "scan.csv.json", tmp_path)
    with pytest.raises(Error, match="has 50 states, but 108 were written"):
        load(table)

    description = json.loads((folder / "scan.csv.json").read_text())
    description["streams"][0]["stored_states"] = 50
    (tmp_path / "scan.csv.json").write_text(json.dumps(description))
    with pytest.warns(UserWarning, match="50 of 108"):
        scan = load(table)
    assert scan.axes["mu1"].tolist() == list(range(20, 61, 5))
    np.testing.assert_array_equal(scan.grid().ravel()[:50], load(folder / "scan.h5").log_abs[:50])
    assert np.isnan(scan.grid().ravel()[50:]).all() and np.isnan(scan.profile("mu1")[5:]).all()
    np.testing.assert_array_equal(scan.to_xarray().log_abs, scan.grid())
    assert scan.marginal("mu1").sum() == pytest.approx(1)
    assert "incomplete" in draw_scan(scan).texts[0].get_text()

    table.write_text("".join(lines[:51]).replace(",nan,", ",0,", 1))  # As a spreadsheet would.
    with pytest.raises(Error, match="line 2 of"):
        load(table)


@pytest.mark.parametrize("name", ["sums.v2.h5", "sums.v2.csv"])
def test_several_streams_of_sums(tmp_path, name):
    options = (*factor_options(tmp_path, [[1, 0.1], [-5, 1], [math.nan, 0]]), "--op", SUM)
    run(driver(3, [2], *options, "--streams", 2), aggregator("-o", tmp_path / name))
    assert prodstream.streams(tmp_path / name) == ["scan", "scan1"]
    scan = load(tmp_path / name, "scan1")
    np.testing.assert_array_equal(scan.grid(), [1.1, -4, math.nan])
    assert (scan.name, scan.op, scan.best.state) == ("scan1", "sum", 0)
    with pytest.raises(Error, match="state 1 is negative"):
        scan.weights()
    assert draw_scan(scan).axes[0].get_ylabel() == "sum"
    if name.endswith(".csv"):
        assert load(tmp_path / name).name == "scan"
        assert load(tmp_path / "sums.v2.scan1.csv").name == "scan1"
    else:
        with pytest.raises(Error, match=r"choose one .* scan, scan1"):
            load(tmp_path / name)


def test_a_table_of_states_beyond_the_exponent(tmp_path):
    states = [(RAND_FIT | dict(intercept=value)).values() for value in (51, 50, 52, 50)]
    lines = [",".join(map(str, line)) for line in [RAND_FIT, *states]]
    (tmp_path / "states.csv").write_text("\n".join(lines))
    run(poisson(1, "--states", tmp_path / "states.csv"), aggregator("-o", tmp_path / "scan.h5"))
    scan = load(tmp_path / "scan.h5")
    assert (scan.shape, scan.axes, scan.best.state) == ((4,), {}, 1) and not scan.mantissa.any()
    assert scan.weights().tolist() == [0, 0.5, 0, 0.5]
    assert scan.values_of("intercept").tolist() == [50, 51, 52]
    assert scan.marginal("intercept").tolist() == [1, 0, 0]
    assert len(draw_scan(scan, ["intercept", "idp"]).axes) == 4


def test_a_scan_is_drawn_as_profiles_and_pairs(folder):
    scan = load(folder / "scan.h5")
    panels = draw_scan(scan).axes
    profiles = {panel.get_title(): panel.lines[0] for panel in panels if panel.get_title()}
    assert list(profiles) == ["mu1 = 55", "sigma1 = 5", "mu2 = 80"]
    expected = scan.profile("mu1") - scan.best.result.log_abs
    np.testing.assert_array_equal(profiles["mu1 = 55"].get_ydata(), expected)
    assert sum(bool(panel.collections) for panel in panels) == 3


def test_a_log_with_other_lines_mixed_in(folder, tmp_path):
    close = next(json.loads(line) for line in (folder / "run.log").open() if '"close"' in line)

    def report(event, elapsed, rate, limit):
        fields = dict(time=100 + elapsed, elapsed_seconds=elapsed, factors_per_second=rate)
        return json.dumps(close | fields | dict(event=event, limit=limit))

    lines = ["step {1}", '{"time": 3}', report("progress", 5, 1e9, "workers"), '{"event": "pro']
    lines += ["4: " + report("progress", 12, 2e8, "disk"), report("close", 13, 5e8, "workers")]
    (tmp_path / "log").write_bytes("\n".join(lines).encode() + b"\n\xff")
    panel = draw_run(tmp_path / "log").axes[0]
    rates, edges, _ = panel.patches[-1].get_data()
    assert (rates.tolist(), edges.tolist()) == ([1e9, 2e8], [0, 5, 12])
    assert [text.get_text() for text in panel.get_legend().texts] == [
        "limit: workers",
        "limit: disk",
    ]


def test_the_plot_command(folder):
    for source, picture in [("scan.h5", "scan.png"), ("run.log", "run.log.png")]:
        assert plot(folder / source).returncode == 0
        assert (folder / picture).read_bytes().startswith(b"\x89PNG")
    refused = plot(os.devnull, "-o", folder / "none.png")
    assert refused.returncode == 1 and "run with --log-format json" in refused.stderr


def test_results_are_not_mistaken_for_plain_numbers():
    with pytest.raises(TypeError):
        prodstream.Result(1.0)
    with pytest.raises(TypeError, match="log_abs"):
        np.argsort(prodstream.Results.from_double([0.9, 100, 3]))
    assert f"{prodstream.Result.from_log(-1034):.3e}" == "8.700e-450"
