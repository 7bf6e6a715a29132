"""A likelihood's maximum."""

from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _library as c
from .._arrays.host import Doubles
from .._interrupts import Poll, interruptibly
from .layout import Layout
from .objective import Objective

_fit = c.declare(
    "python_objective_fit", c_int, c_void_p, c_void_p, c_void_p, Poll, c_void_p, POINTER(c_void_p)
)
_free = c.declare("python_maximum_free", None, c_void_p)
_message = c.declare("python_maximum_message", c_char_p, c_void_p)
_table = c.declare("python_maximum_table", c_char_p, c_void_p)
_interval = c.declare("python_maximum_interval", c_int, c_void_p, c_int, c_void_p, Poll, c_void_p)


class _ByName(dict[str, Any]):
    """It also gives a vector's element by its name, such as "beta[0]"."""

    def __init__(self, layout: Layout, point: Doubles) -> None:
        super().__init__(layout.by_name(point))
        self._elements: dict[str, float] = dict(zip(layout.names, point.tolist(), strict=True))

    def __missing__(self, name: str) -> float:
        return self._elements[name]


class Fit:
    """What Likelihood.fit has found. It prints itself as a table."""

    __module__ = "prodstream"

    converged: bool
    message: str  #: Why it has not converged, and which parameters are at a bound.
    log_likelihood: float
    values: dict[str, Any]
    errors: dict[str, Any]  #: 0 if fixed. NaN at a bound, or if the fit has not converged.
    point: Doubles  #: The values, in the order of Likelihood.names.
    covariance: Doubles  #: In that order too.

    def __init__(self, objective: Objective, start: Doubles, fixed: NDArray[np.bool_]) -> None:
        self._made_from: tuple[Objective, Doubles, NDArray[np.bool_]] | None = (
            objective,
            start,
            fixed,
        )
        self._layout, size = objective.layout, objective.size
        handle, out = c.Handle(_free), np.empty(2 + size + size * size)
        given = objective.handle.pointer, start.ctypes, fixed.ctypes
        interruptibly(lambda poll: _fit(*given, poll, out.ctypes, handle.pointer))
        self._handle: c.Handle | None = handle  #: None in a copy that was unpickled.
        self._table = c.from_c_text(_table(handle.pointer))
        self.converged, self.log_likelihood = bool(out[0]), float(out[1])
        self.message = c.from_c_text(_message(handle.pointer))
        self.point, self.covariance = out[2 : 2 + size], out[2 + size :].reshape(size, size)
        self.values = _ByName(self._layout, self.point)
        self.errors = _ByName(self._layout, np.sqrt(self.covariance.diagonal()))

    def interval(self, name: str, level: float | None = None) -> tuple[float, float]:
        """Where the profile has fallen by 0.5, or as far as a level such as 0.95 asks.

        An end is the parameter's bound if the profile does not fall so far before it.
        """
        if self._handle is None:
            if self._made_from is None:
                raise c.Error("an unpickled fit to a job's rows has no intervals; fit again")
            self._handle = Fit(*self._made_from)._handle  # The same fit has the same bits.
        assert self._handle is not None
        found, ends = self._handle.pointer, (c_double * 2)()
        given = self._layout.index(name), None if level is None else byref(c_double(level))
        interruptibly(lambda poll: _interval(found, *given, poll, ends))
        return ends[0], ends[1]

    def __repr__(self) -> str:
        return self._table

    def __getstate__(self) -> dict[str, Any]:
        spread = self._made_from is None or self._made_from[0].job is not None
        return vars(self) | {"_handle": None, "_made_from": None if spread else self._made_from}
