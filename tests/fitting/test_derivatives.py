"""Gradients and Hessians, against differences in 60 digits."""

import types

import mpmath as mp
import numpy as np
import pytest
from random_formulas import BINARY, RECORDED, SPECIAL, UNARY, random_formula

import prodstream

EXACT = types.SimpleNamespace(
    **{name: getattr(mp, name) for name in UNARY + SPECIAL + BINARY if hasattr(mp, name)}
    | {
        "exp2": lambda x: mp.power(2, x),
        "log2": lambda x: mp.log(x, 2),
        "arctan": mp.atan,
        "abs": abs,
        "floor": mp.floor,
        "sign": mp.sign,
        "ndtr": mp.ncdf,
        "log_ndtr": lambda x: mp.log(mp.ncdf(x)),
        "expit": lambda x: 1 / (1 + mp.exp(-x)),
        "gammaln": lambda x: mp.loggamma(x).real,
        "add": lambda a, b: a + b,
        "subtract": lambda a, b: a - b,
        "multiply": lambda a, b: a * b,
        "divide": lambda a, b: a / b,
        "arctan2": mp.atan2,
        "logaddexp": lambda a, b: mp.log(mp.exp(a) + mp.exp(b)),
        "minimum": min,
        "maximum": max,
        "xlogy": lambda a, b: a * mp.log(b),
        "remainder": lambda a, b: a % b,
        "where": lambda condition, yes, no: yes() if condition else no(),
        "integral": lambda f, low, high, points=(): mp.quad(f, [low, *points, high]),
    }
)


def check(formula, rows, point, op="product", tolerance=1e-10, digits=60):
    """formula(library, x, a, b, c) is written for either library."""
    start = dict(zip("abc", point, strict=True))
    like = prodstream.Likelihood(
        lambda x, a, b, c: formula(RECORDED, x, a, b, c), np.array(rows, float), start=start, op=op
    )

    def at(*steps):
        moved = [
            mp.mpf(each) + step * sum(sign for j, sign in steps if j == i)
            for i, each in enumerate(point)
        ]
        terms = [formula(EXACT, mp.mpf(x), *moved) for x in rows]
        return sum(map(mp.log, terms) if op == "product" else terms).real

    with mp.workdps(digits):
        step = mp.mpf(10) ** -(digits // 4)
        value = float(at())
        gradient = [float((at((i, 1)) - at((i, -1))) / (2 * step)) for i in range(3)]
        hessian = np.zeros((3, 3))
        for i, j in zip(*np.tril_indices(3), strict=True):
            corners = sum(s * t * at((i, s), (j, t)) for s in (1, -1) for t in (1, -1))
            hessian[i, j] = hessian[j, i] = corners / (4 * step**2)
    got = (*like.value_and_gradient(point), like.hessian(point))
    assert like(point) == got[0]
    for own, wanted in zip(got, (value, gradient, hessian), strict=True):
        np.testing.assert_allclose(
            own, wanted, rtol=tolerance, atol=tolerance * (1e-2 + 1e-3 * np.abs(wanted).max())
        )


@pytest.mark.parametrize("seed", range(60))
def test_a_random_graph(seed):
    rng = np.random.default_rng(1000 + seed)
    check(
        random_formula(seed),
        rng.normal(size=4).tolist(),
        rng.normal(size=3).tolist(),
        "log_product",
        1e-8,
    )


def mixture(f, x, a, b, c):
    return a * f.exp(-0.5 * ((x - b) / c) ** 2) / c + (1 - a) * f.exp(-0.5 * x * x)


def crystal_ball(f, x, a, b, c):
    z = x - a
    tail = lambda: (c / b) ** c * f.exp(-0.5 * b * b) * (c / b - b - z) ** -c  # noqa: E731
    return 0.7 * f.where(z > -b, lambda: f.exp(-0.5 * z * z), tail) + 0.3 * f.exp(-x * x)


def logistic(f, x, a, b, c):
    p = 1 / (1 + f.exp(-(a * x + b * c)))
    return f.log(p) + 0.5 * f.log(1 - p)


def product_of_mixtures(f, x, a, b, c):
    return (f.exp(-a * x) + b * f.exp(-x)) * (f.exp(-c * x) + 2 * f.exp(-3 * x)) / f.exp(
        b
    ) + f.sqrt(f.exp(-5 * x))


@pytest.mark.parametrize(
    ("formula", "rows", "point", "op"),
    [
        (mixture, [0.3, 2, 90, -200], [0.3, 1, 1.5], "product"),
        (mixture, [0.3, 2, -3], [0, 1, 1.5], "product"),
        (mixture, [0.3, 2, -3], [1, 1, 1.5], "product"),
        (crystal_ball, [0.1, 7, -3, -80], [0.2, 1.1, 2.5], "product"),
        (crystal_ball, [0.1, 7, -3, -80], [0.2, 1.1, 200], "product"),
        (logistic, [0.5, -3, 60], [1.3, 0.2, 0.5], "log_product"),
        (product_of_mixtures, [0.5, 3, 900], [1.3, 0.2, 0.5], "product"),
        (
            lambda f, x, a, b, c: f.log_ndtr((x - a) / b) * c,
            [-9, -7, 2, -3000],
            [0.1, 1, 2],
            "log_product",
        ),
        (
            lambda f, x, a, b, c: f.exp(-a) * (a * b) ** x * f.ndtr(c - x),
            [0, 1, 30],
            [2, 1, 0.5],
            "product",
        ),
    ],
)
def test_tails_bounds_and_unused_sides(formula, rows, point, op):
    check(formula, rows, point, op, 1e-9, digits=120)


def stairs(f, t, a, b, c):
    return f.where(t < b, lambda: f.exp(-c * t), lambda: 2 + c * t * b)


def one_step_in_two_choices(f, t, a, b, c):
    return f.where(t < b, lambda: a + t, lambda: f.where(t >= b, lambda: c * t, lambda: 9))


def two_steps(f, t, a, b, c):
    return f.where(t < b, lambda: 1 + a, lambda: t) + f.where(t < c, lambda: 3 * t, lambda: 1)


#: Each shape has the places of its steps and kinks, at the point (0.2, 1.1, 0.7).
SHAPES = {
    "step": (stairs, lambda a, b, c: [b]),
    "one step in two choices": (one_step_in_two_choices, lambda a, b, c: [b]),
    "kink": (lambda f, t, a, b, c: f.exp(-f.abs(t - b) / c), lambda a, b, c: [b]),
    "curved window": (
        lambda f, t, a, b, c: f.where((t - b) ** 2 < c / 2, lambda: 3 + a * t, lambda: 1),
        lambda a, b, c: [b - mp.sqrt(c / 2), b + mp.sqrt(c / 2)],
    ),
    "maximum": (lambda f, t, a, b, c: f.maximum(c * t * t, b), lambda a, b, c: [mp.sqrt(b / c)]),
    "floor": (
        lambda f, t, a, b, c: 1 + f.floor(t * c + a) * t,
        lambda a, b, c: [(1 - a) / c, (2 - a) / c],
    ),
    "remainder": (lambda f, t, a, b, c: c + f.remainder(t, b), lambda a, b, c: [b, 2 * b]),
    "sign": (lambda f, t, a, b, c: 2 + f.sign(t - b) * c, lambda a, b, c: [b]),
    "nested": (
        lambda f, t, a, b, c: f.where(f.sign(t - b) + a * t < c, lambda: t, lambda: 5),
        lambda a, b, c: [b],
    ),
    "angle": (lambda f, t, a, b, c: 4 + f.arctan2(t - b, -c), lambda a, b, c: [b]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_an_integral_with_limits_and_steps_that_move(name):
    shape, places = SHAPES[name]

    def formula(f, x, a, b, c):
        points = places(a, b, c) if f is EXACT else []
        total = f.integral(lambda t: shape(f, t, a, b, c), a, 3 + a * c, points=points)
        return shape(f, x, a, b, c) / total

    check(formula, [0.6, 2], [0.2, 1.1, 0.7], digits=28, tolerance=1e-8)


@pytest.mark.parametrize("copies", [0, 1, 2])
def test_steps_that_meet_each_count_once_whether_they_are_named_or_not(copies):
    def formula(f, x, a, b, c):
        points = sorted([b, c]) if f is EXACT else [b, c] * copies
        return x / f.integral(lambda t: two_steps(f, t, a, b, c), 0, 3, points=points)

    check(formula, [0.5], [0.2, 1.1, 1.1], digits=28, tolerance=1e-8)


def test_a_named_window_is_followed_however_narrow_and_backwards():
    def formula(f, x, a, b, c):
        def window(t):
            return f.where(f.abs(t - b) < c * 1e-5, lambda: 1e5 * t, lambda: a)

        edges = [b + c * 1e-5, b - c * 1e-5]
        return -x / f.integral(window, 3, 0, points=edges)

    check(formula, [0.5], [0.2, 1.1, 0.7], digits=28, tolerance=1e-7)


@pytest.mark.parametrize(
    "formula",
    [
        lambda t, a, b: -((t / a) ** b),
        lambda t, a, b: np.sqrt(a * t) * b,
        lambda t, a, b: 1 / (1 + (a / t) ** b),
        lambda t, a, b: np.exp(b * np.log(t / a)),
        lambda t, a, b: np.hypot(a * t, b * t),
    ],
)
def test_a_row_of_0_that_no_parameter_moves_has_no_slopes(formula):
    def slopes(rows):
        like = prodstream.Likelihood(formula, rows, start={"a": 5, "b": 0.8}, op="log_product")
        return np.vstack([like.value_and_gradient([5, 0.8])[1], like.hessian([5, 0.8])])

    assert slopes([0.0, 1, 3]) == pytest.approx(slopes([1.0, 3]), abs=1e-14)


def test_an_infinite_slope_of_a_parameter_is_not_taken_for_0():
    like = prodstream.Likelihood(
        lambda x, a: np.square(np.sqrt(a) * x), [1.0, 2], start={"a": 1}, op="log_product"
    )
    assert like.value_and_gradient([0])[1] != 0


def test_a_row_of_weight_0_may_be_impossible():
    def slopes(rows, **shares):
        like = prodstream.Likelihood(
            lambda x, a: np.sqrt(x - a), np.array(rows), start={"a": 1}, **shares
        )
        return [*like.value_and_gradient([1]), like.hessian([1])]

    assert slopes([3, 0, np.nan, 5], weights=[1, 0, 0, 2]) == slopes([3.0, 5, 5])
    assert slopes([3, 0, 5], counts=[1, 0, 2]) == slopes([3.0, 5, 5])


def test_negative_densities_are_impossible_even_in_pairs():
    like = prodstream.Likelihood(
        lambda x, a: (x - a) * np.exp(-x), np.array([1.0, 2]), start={"a": 0}
    )
    assert like([[0], [3], [1]]).tolist() == pytest.approx([np.log(2) - 3, -np.inf, -np.inf])
    assert np.isnan(like.value_and_gradient([3])[1]).all()
