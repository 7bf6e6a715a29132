"""Each argument of a model and of a prior gets the parameter that it names."""

import functools
import subprocess
import sys

import numpy as np
import pytest

from launch import environment
from prodstream._model.arguments import match

VALUES = {"sigma": 2, "mu": 1}


def normal(x, mu, sigma):
    return x, mu, sigma


def timed(function):
    return lambda *arguments, **keywords: function(*arguments, **keywords)


@functools.wraps(normal)
def reordered(x, sigma, mu):
    return normal(x, mu, sigma)


class Callable:
    def __call__(self, x, mu, sigma):
        return x, mu, sigma


def called(function, prior=None, declared=None, data="x", values=VALUES):
    matched = match(function, prior, list(values), declared, data is not None)
    known = {name.lower(): value for name, value in values.items()}
    point = [known[name.lower()] for name in matched.names]
    return matched.prior(*point) if prior else matched.function(data, *point)


@pytest.mark.parametrize("declared", [None, ["mu", "sigma"], ["sigma", "mu"]])
@pytest.mark.parametrize(
    "function",
    [
        normal,
        timed(normal),
        timed(timed(normal)),
        reordered,
        Callable(),
        Callable().__call__,
        functools.wraps(normal)(lambda *arguments: normal(*arguments)),
        functools.wraps(normal)(lambda x, **keywords: normal(x, **keywords)),
        functools.partial(lambda x, table, mu, sigma: (x, mu, sigma), table=0),
        functools.partial(lambda table, x, mu, sigma: (x, mu, sigma), 0),
        functools.partial(normal, sigma=9.0),
        lambda x, **p: (x, p["mu"], p["sigma"]),
        lambda x, sigma, **p: (x, p["mu"], sigma),
        lambda x, *, sigma, mu: (x, mu, sigma),
        lambda x, mu, *, sigma=7.0: (x, mu, sigma),
        lambda x, mu, sigma, /: (x, mu, sigma),
        lambda x, Mu, Sigma: (x, Mu, Sigma),
        lambda x, sigma, *rest: (x, *rest, sigma),
        lambda x, shift=0, sigma=5, mu=5, gain=1: (x, gain * mu + shift, sigma),
    ],
)
def test_a_model_gets_its_parameters_by_name(function, declared):
    assert called(function, declared=declared) == ("x", 1, 2)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, a, b: (x, a, b),
        lambda x, mu, width: (x, mu, width),
        lambda x, a, b=7: (x, a, b),
        lambda x, *p: (x, *p),
        lambda x, *p, **options: (x, *p),
        timed(lambda x, a, b: (x, a, b)),
    ],
)
def test_declared_names_stand_for_other_arguments_in_their_order(function):
    assert called(function, declared=["mu", "sigma"]) == ("x", 1, 2)


@pytest.mark.parametrize("declared", [None, ["mu", "sigma"]])
@pytest.mark.parametrize(
    "function",
    [
        lambda mu, sigma: (mu, sigma),
        lambda _, mu, sigma: (mu, sigma),
        lambda *, sigma, mu: (mu, sigma),
        lambda **p: (p["mu"], p["sigma"]),
        lambda data, **p: (p["mu"], p["sigma"]),
        timed(lambda mu, sigma: (mu, sigma)),
        timed(lambda data, mu, sigma: (mu, sigma)),
    ],
)
def test_without_data_its_argument_may_be_left_out(function, declared):
    assert called(function, declared=declared, data=None) == (1, 2)


@pytest.mark.parametrize("function", [lambda a, b: (a, b), lambda _, a, b: (a, b)])
def test_without_data_declared_names_are_counted(function):
    assert called(function, declared=["mu", "sigma"], data=None) == (1, 2)


@pytest.mark.parametrize(
    "prior",
    [
        lambda sigma, mu: sigma,
        lambda sigma: sigma,
        lambda Sigma, Mu: Sigma,
        lambda *, sigma: sigma,
        lambda sigma, gain=1: gain * sigma,
        lambda sigma, **rest: sigma,
        lambda **p: p["sigma"],
        lambda m, s: s,
        lambda mu, s: s,
        lambda _, sigma: sigma,
        lambda *p: p[1],
        timed(lambda sigma, mu: sigma),
        timed(lambda m, s: s),
        functools.partial(lambda gain, sigma, mu: gain * sigma, gain=1),
        np.multiply,
    ],
)
def test_a_prior_gets_the_parameters_that_it_names(prior):
    assert called(normal, prior) == 2


def test_a_prior_may_use_the_functions_own_names():
    assert called(lambda x, a, b: 0, lambda b, a: (a, b), declared=["mu", "sigma"]) == (1, 2)


def test_names_that_differ_only_in_case_stay_apart():
    matched = match(lambda x, n, N=3: (n, N), None, ["n"])
    assert (matched.names, matched.function(None, 1)) == (["n"], (1, 3))


@pytest.mark.parametrize(
    ("function", "prior", "declared", "cause"),
    [
        (lambda *p: normal(*p), None, None, "order is unknown.*parameters="),
        (lambda x, *p: p, None, None, "order is unknown"),
        (lambda x, sigma, centre: 0, None, ["mu", "sigma"], "'centre', which is no parameter"),
        (lambda x, mu: 0, None, ["mu", "sigma"], "no argument for 'sigma'"),
        (lambda mu, sigma, x: 0, None, None, "first argument takes the data"),
        (lambda *, mu, sigma: 0, None, None, "argument for the data"),
        (normal, lambda sigma, m: 0, None, "prior has the argument 'm'.*are: mu, sigma"),
        (normal, lambda s: 0, None, "prior has the argument 's'"),
        (normal, lambda x, mu, sigma: 0, None, "prior has the argument 'x'"),
        (timed(normal), lambda m, s: 0, None, "prior has the argument 'm'"),
        (lambda x, **p: 0, lambda *p: 0, None, "order is unknown"),
    ],
)
def test_what_would_be_a_guess_is_refused(function, prior, declared, cause):
    with pytest.raises(TypeError, match=cause):
        match(function, prior, list(VALUES), declared)


def test_two_unknown_names_beside_a_known_one_are_refused():
    with pytest.raises(TypeError, match="'cc'"):
        match(lambda x, a, b, c: 0, lambda a, cc, bb: 0, ["a", "b", "c"])


SCANS = """
import functools, numpy as np, pytest, prodstream
open("states.csv", "w").write("b,a\\n2,1\\n4,3\\n")
open("x.csv", "w").write("x\\n1\\n")
def scan(function, **options):
    scan.count += 1
    name = f"scan{scan.count}.h5"
    prodstream.run_model(function, op="sum", output=name, **options)
    return prodstream.load(name).value.tolist()
scan.count = 0
def line(x, a, b): return x * a + 10 * b
ways = [
    {"states": {"b": [2, 4], "a": [1, 3]}},
    {"states": "states.csv"},
    {"argv": ["model", "--states", "states.csv"]},
]
for way in ways:
    assert scan(lambda a, b: a + 10 * b, **way) == [21, 43]
    options = {"data": "x.csv", "prior": lambda b: 100 * b}
    assert scan(lambda x, **p: line(x, **p), **options, **way) == [221, 443]
assert scan(lambda _, a, b: a + 10 * b, states="states.csv") == [21, 43]
assert scan(lambda a, b=5: a + 10 * b, argv=["model", "--grid", "a=1"]) == [51]
assert scan(functools.partial(line, b=5.0), data=[1], grid={"a": 1}, argv=["m", "--b", "6"]) == [61]
assert scan(functools.partial(line, b=5.0), data=[1], grid={"b": 2, "a": 1}) == [21]
with pytest.raises(prodstream.Error, match="--data is required"):
    scan(line, grid={"a": 1, "b": 2}, argv=["model"])
with pytest.raises(prodstream.Error, match="absent.csv"):
    scan(lambda **p: 0, states="absent.csv")
def changing(a):
    a += 1
for options in {"function": changing}, {"function": lambda a: a, "prior": changing}:
    with pytest.raises(prodstream.Error, match="read-only"):
        scan(grid={"a": 1}, **options)
"""


def test_names_come_from_arrays_tables_and_command_lines(tmp_path):
    subprocess.run([sys.executable, "-c", SCANS], cwd=tmp_path, env=environment(), check=True)
