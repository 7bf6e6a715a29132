"""Seeded formulas of a row and three parameters, written for any library of functions."""

import types

import numpy as np
from scipy import special

import prodstream

UNARY = ["exp", "exp2", "expm1", "log", "log1p", "log2", "log10", "sqrt", "abs"]
UNARY += ["sin", "cos", "tan", "arctan", "sinh", "cosh", "tanh"]
SPECIAL = ["erf", "erfc", "ndtr", "log_ndtr", "expit", "gammaln", "digamma"]
BINARY = ["add", "subtract", "multiply", "divide", "power", "hypot", "arctan2", "logaddexp"]
BINARY += ["minimum", "maximum", "xlogy", "remainder"]
POSITIVE = {"log", "log1p", "log2", "log10", "sqrt", "power", "xlogy", "divide", "remainder"}

RECORDED = types.SimpleNamespace(
    **{
        name: getattr(special if name in [*SPECIAL, "xlogy"] else np, name)
        for name in UNARY + SPECIAL + BINARY
    },
    where=lambda condition, yes, no: np.where(condition, yes(), no()),
    floor=np.floor,
    sign=np.sign,
    integral=prodstream.integral,
)


def random_formula(seed):
    def formula(f, x, a, b, c):
        rng = np.random.default_rng(seed)
        values = [x * a, b - x, c + 0.1 * x, a * c]
        for _ in range(6):
            name = rng.choice([*UNARY, *SPECIAL, *BINARY, "where"])
            u, v = values[-1], values[rng.integers(len(values) - 1)]
            if name in POSITIVE:
                u, v = u * u + 0.5, v * v + 0.25
            if name == "where":
                made = f.where(u > v, lambda u=u, v=v: f.sqrt(u - v), lambda u=u, v=v: u * v)
            else:
                made = getattr(f, name)(*((u, v) if name in BINARY else (u,)))
            values.append(3 * f.arctan(made) + 0.37 * v)
        return values[-1]

    return formula
