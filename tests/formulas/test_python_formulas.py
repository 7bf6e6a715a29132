"""Formulas that are written in NumPy. Jobs of one process run in this one."""

import functools
import math
import signal
import subprocess
import sys
import textwrap

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

import prodstream
from launch import DATA, ROOT, environment, run

RANDOM = np.random.default_rng(5)
X = RANDOM.normal(1, 2, 700)
MASSES = RANDOM.uniform(60, 120, 300)


@pytest.fixture
def scan(tmp_path):
    paths = (tmp_path / f"{number}.h5" for number in range(1000))

    def stored(function, **options):
        path = next(paths)
        prodstream.run_model(function, output=path, **options)
        return prodstream.load(path)

    return stored


EXPRESSIONS = {
    "operators": lambda x, a: (-x + a) * 3 / (2 + abs(x)) ** a - x**2 + 2**x + x % a + x // a,
    "logic": lambda x, a: ((x > 0) & ~(x >= a) | (x < -2)) * x + ((x > 1) ^ (x != a)) * 2,
    "truths": lambda x, a: ((x > 0) + (x > 1)) * 1.0 + (x <= a).astype(float) + np.isfinite(x),
    "choices": lambda x, a: np.select([x < 0, x < a], [x, 1], 5) + np.where(np.floor(x), a, 2),
    "limits": lambda x, a: np.clip(x, 0, a) + x.clip(max=1) + np.maximum(x, a) + np.ceil(x),
    "growth": lambda x, a: np.expm1(x / a) + np.exp2(x) + np.sinh(x) + np.cosh(x) + np.tanh(x),
    "logs": lambda x, a: np.log2(x * x) + np.log10(a) + np.log1p(x * x) + np.logaddexp(x, a),
    "angles": lambda x, a: np.sin(x) * np.cos(a * x) + np.arctan2(x, a) + np.arctan(np.tan(x)),
    "sizes": lambda x, a: np.hypot(x, a) + np.sqrt(np.square(x)) + np.sign(x) + np.radians(x),
    "normal": lambda x, a: special.erf(x) + special.erfc(a * x) + special.log_ndtr(x),
    "gamma": lambda x, a: special.gammaln(x + a) + special.digamma(abs(x) + a) + special.ndtr(x),
    "odds": lambda x, a: special.expit(x) + special.log_expit(x) + special.xlogy(x, a),
    "shapes": lambda x, a: np.polyval([1, 2, 3], x[None, :]) + np.ones_like(x) * a,
    "rows": lambda x, a: np.ones_like(x) * a,
    "once": lambda x, a: 2 * a,
}


def test_the_decorator_changes_no_result(scan):
    def everything(x, a):
        return {name: expression(x, a) for name, expression in EXPRESSIONS.items()}

    options = {"data": X, "grid": {"a": (0.7, 2.9, 3)}, "op": "sum", "prior": lambda a: a**2}
    plain = scan(everything, outputs=list(EXPRESSIONS), **options)
    recorded = scan(prodstream.formula(everything), **options)
    for name in EXPRESSIONS:
        wanted = plain.outputs[name].value
        np.testing.assert_allclose(recorded.outputs[name].value, wanted, 1e-13, err_msg=name)


def test_it_has_the_bits_of_the_same_formula_in_cpp(scan, tmp_path):
    @prodstream.formula
    def laplace(x, centre, scale):
        return -np.log(2 * scale) - abs(x - centre) / scale

    words = ["--column=waiting", "--grid=centre=60:90:7", "--grid=scale=5:20:6"]
    table = DATA / "faithful.csv"
    run((1, "laplace", "--data", table, *words, "-o", tmp_path / "cpp.h5"))
    got = scan(laplace, data=table, op="log_product", argv=["laplace", *words])
    assert got.log_abs.tobytes() == prodstream.load(tmp_path / "cpp.h5").log_abs.tobytes()


def shapes(mass, width, slope):
    return lambda m: np.exp(-0.5 * ((m - mass) / width) ** 2), lambda m: np.exp(-slope * m)


@prodstream.formula
def peak(m, share, mass, width, slope):
    signal, rest = (
        shape(m) / prodstream.integral(shape, 60, 120) for shape in shapes(mass, width, slope)
    )
    return share * signal + (1 - share) * rest


def test_a_peak_is_normalised_and_far_rows_count(scan):
    grid = {"share": (0, 1, 3), "mass": 91, "width": (0.06, 2, 2), "slope": 0.05}
    got = scan(peak, data=MASSES, grid=grid).log_abs.reshape(3, 2)
    rest = stats.truncexpon.logpdf(MASSES, 3, 60, 20)
    for index, width in enumerate([0.06, 2]):
        signal = stats.norm.logpdf(MASSES, 91, width)
        wanted = [rest.sum(), (np.logaddexp(signal, rest) - math.log(2)).sum(), signal.sum()]
        np.testing.assert_allclose(got[:, index], wanted, 1e-11)


def test_a_formula_and_its_integrals_work_on_plain_arrays():
    total = integrate.quad(lambda m: peak(m, 0.8, 91, 2, 0.05), 60, 120, points=[91])[0]
    assert total == pytest.approx(1, 1e-9)
    slopes = np.array([[1.0], [2.0]])
    got = prodstream.integral(lambda x: np.exp(-slopes * x), 0, np.array([1, 2, 3]))
    np.testing.assert_allclose(got, -np.expm1(-slopes * [1, 2, 3]) / slopes, 1e-13)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        assert math.isnan(prodstream.integral(lambda x: 1 / x, 0, 1))


def test_an_integral_that_does_not_converge_is_nan_and_is_told(scan, capfd):
    pole = prodstream.formula(lambda x, c: x * prodstream.integral(lambda t: (t - c) ** -2, 0, 1))
    got = scan(pole, data=[1], grid={"c": (-1, 0.3, 2)}, op="sum").value
    assert got[0] == pytest.approx(0.5)
    assert np.isnan(got[1])
    assert "did not converge at state 1 (c=0.3" in capfd.readouterr().err


def test_columns_of_any_type_options_and_outputs_of_their_own_operations(scan):
    frame = pd.DataFrame({"k": [1, 2, 5], "on": [True, False, True], "name": list("abc")})
    frame["x"] = np.float32([0.5, 1.5, 2.5])

    def counts(data, rate, *, exposure=2.0):
        mean = exposure * rate * data["x"]
        return {"chi2": np.where(~data["on"], 0, (data["k"] - mean) ** 2), "fit": np.exp(-mean)}

    model = functools.partial(prodstream.formula(counts), exposure=3.0)
    options = {"outputs": {"fit": "product", "chi2": "sum"}, "states": {"rate": [1e3, 1]}}
    got = scan(model, data=frame, prior=lambda rate: np.exp(-rate), **options)
    np.testing.assert_allclose(got.log_abs, [-14500, -14.5], 1e-15)
    assert got.outputs["chi2"].value[1] == 0.5**2 + 2.5**2


def test_it_is_recorded_anew_and_needs_no_data(scan):
    shift = 1
    model = prodstream.formula(lambda a: a + shift)
    assert list(scan(model, grid={"a": (1, 2, 2)}, op="sum").value) == [2, 3]
    shift = 5
    assert list(scan(model, grid={"a": (1, 2, 2)}, op="sum").value) == [6, 7]


def test_threads_change_no_bit(scan):
    data = np.tile(MASSES, 100)
    for count in 2, 300:
        grid = {"share": 0.8, "mass": (90, 92, count), "width": 2, "slope": 0.05}
        one, five = (scan(peak, data=data, grid=grid, threads=threads) for threads in (1, 5))
        assert one.log_abs.tobytes() == five.log_abs.tobytes()


def endless(x, _a):
    while True:
        x = x + 1


MISTAKES = [
    (lambda x, a: x if x > a else a, "np.where"),
    (lambda x, a: max(x, a), "np.maximum"),
    (lambda x, a: (x > 0 & x) < a, "parentheses"),
    (lambda x, a: math.exp(x * a), "np.exp"),
    (lambda x, a: x - x.mean() * a, "beforehand"),
    (lambda x, a: np.sum(x * a), "beforehand"),
    (lambda x, a: a / len(x), "count the rows"),
    (lambda x, a: x[x > a], "np.where"),
    (lambda x, a: stats.norm.pdf(x, a), "scipy.special"),
    (lambda x, a: special.j0(x * a), "has no j0"),
    (lambda x, a: x * a - X, "belong in data"),
    (lambda x, a: pd.Series(X) * x * a, "belong in data"),
    (lambda x, a: prodstream.integral(lambda t: t * x, 0, a), "may not read the data"),
    (lambda x, a: x * prodstream.integral(np.exp, -np.inf, a), "finite"),
    (lambda x, a: endless(x, a), "20000 operations"),
]


@pytest.mark.parametrize(("function", "advice"), MISTAKES)
def test_what_cannot_be_recorded_is_refused_at_its_line(tmp_path, function, advice):
    with pytest.raises(prodstream.RecordingError, match=advice) as refusal:
        prodstream.run_model(
            prodstream.formula(function), data=X, grid={"a": 1}, output=tmp_path / "out.h5"
        )
    line = function.__code__.co_firstlineno if "20000" not in advice else ""
    assert f"test_python_formulas.py, line {line}" in str(refusal.value)
    assert not (tmp_path / "out.h5").exists()


def test_ctrl_c_ends_a_long_scan(tmp_path):
    program = """
        import numpy as np, prodstream
        model = prodstream.formula(lambda x, a: np.sin(x * a))
        try:
            prodstream.run_model(model, data=np.arange(1e6), grid={"a": (0, 1, 10**8)},
                                 op="sum", output="out.csv", device="cpu", threads=1)
        except KeyboardInterrupt:
            print("interrupted")"""
    line = [sys.executable, "-c", textwrap.dedent(program)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(line, cwd=tmp_path, env=environment(), **options) as job:
        try:
            next(text for text in job.stderr if "100000000 states" in text.replace(",", ""))
            job.send_signal(signal.SIGINT)
            assert job.communicate(timeout=120)[0].endswith("interrupted\n")
        finally:
            job.kill()


def test_ranks_with_different_formulas_are_refused(tmp_path):
    program = """
        from mpi4py import MPI
        import prodstream
        model = prodstream.formula(lambda x, a: x * a + MPI.COMM_WORLD.rank)
        prodstream.run_model(model, data=[1.0], grid={"a": 1}, output="out.h5")"""
    job = run((2, sys.executable, "-c", textwrap.dedent(program)), cwd=tmp_path, check=False)
    assert job.returncode != 0
    assert "a formula with the digest" in job.stderr


def test_the_period_search_agrees_with_least_squares(tmp_path):
    example = ROOT / "examples" / "period_search.py"
    check = """
        angle = 2 * np.pi * frequency * times
        y = flux - flux.mean()
        print(y @ y - np.linalg.lstsq(np.c_[np.cos(angle), np.sin(angle)], y, None)[1][0])"""
    line = [sys.executable, "-c", example.read_text() + textwrap.dedent(check), tmp_path / "p.h5"]
    job = subprocess.run(line, env=environment(), capture_output=True, text=True, check=True)
    *_, found, wanted = job.stdout.splitlines()
    assert float(found.split()[1]) == pytest.approx(19_000, abs=10)
    assert float(found.split()[-1]) == pytest.approx(float(wanted), abs=1e-5)
