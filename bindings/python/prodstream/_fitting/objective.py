"""The library's sum of terms; see likelihood.cpp."""

import enum
import functools
import itertools
import operator
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _library as c
from .._arrays.host import Doubles, writable_pointer
from .._interrupts import Poll, interruptibly
from .term import COUNTS, WEIGHTS, Term

_make = c.declare(
    "python_objective_make",
    c_int,
    *(c_void_p, c_void_p, c_void_p, c_int, c_void_p, c_void_p, c_int, c_int, c_int),
    *(c_char_p, c_int, c_void_p, POINTER(c_void_p)),
)
_add = c.declare("python_objective_add", c_int, c_void_p, c_void_p, POINTER(c_void_p))
_free = c.declare("python_objective_free", None, c_void_p)
_ranges = c.declare("python_objective_ranges", None, c_void_p, c_void_p)
_replace_data = c.declare(
    "python_objective_replace_data", c_int, c_void_p, c_int, c_void_p, c_void_p, c_int
)
_evaluate = c.declare(
    "python_objective_evaluate", c_int, c_void_p, c_int, c_void_p, c_int64, c_void_p, c_void_p
)
_fit_each = c.declare(
    "python_objective_fit_each",
    c_int,
    *(
        c_void_p,
        c_int64,
        c_void_p,
        c_void_p,
        c_void_p,
        c_void_p,
        c_uint64,
        c_void_p,
        Poll,
        c_void_p,
    ),
)

# Rows that are spread over a job cannot be pickled, so a pickle holds the objective's number.
_spread: "weakref.WeakValueDictionary[int, Objective]" = weakref.WeakValueDictionary()
_numbers = itertools.count()


class Depth(enum.IntEnum):
    value = 0
    gradient = 1
    hessian = 2


class Objective:
    def __init__(self, terms: list[Term], handle: c.Handle) -> None:
        self.handle, self.terms = handle, terms
        self.layout = functools.reduce(operator.add, (term.density.layout for term in terms))
        self.size = size = len(self.layout.names)
        self.ranges = np.empty((size, 3))  #: A row of start, low and high for each parameter.
        _ranges(handle.pointer, self.ranges.ctypes)
        self._widths = (2, 2 + size, 2 + size + size * size)
        self._lent: dict[int, Sequence[Doubles]] = {}
        self.job = terms[0].job
        self.is_served = False  #: Whether the other workers follow this one's calls.
        if self.job is not None:
            self._number = next(_numbers)
            _spread[self._number] = self

    @staticmethod
    def of(terms: Sequence[Term]) -> "Objective":
        return functools.reduce(operator.add, map(_objective_of, terms))

    def __reduce__(self) -> tuple[Any, ...]:
        return (Objective.of, (self.terms,)) if self.job is None else (_known, (self._number,))

    def __add__(self, other: "Objective") -> "Objective":
        self.layout + other.layout  # It refuses vectors that do not match.
        handle = c.Handle(_free)
        c.check(_add(self.handle.pointer, other.handle.pointer, handle.pointer))
        return Objective(self.terms + other.terms, handle)

    def evaluate(self, depth: Depth, points: Doubles) -> Doubles:
        """For each point: ln L, what rounding took from it, and the derivatives."""
        given = self.handle.pointer, depth, points.tobytes(), points.size
        if points.ndim == 1:
            out = np.empty(self._widths[depth])
            c.check(_evaluate(*given, None, writable_pointer(out)))
        else:
            out = np.empty((*points.shape[:-1], self._widths[depth]))
            interruptibly(lambda poll: _evaluate(*given, poll, writable_pointer(out)))
        return out

    def fit_each(
        self,
        starts: Doubles,
        fixed: NDArray[np.bool_],
        draws: tuple[NDArray[np.int64], int] | None = None,
        lengths: NDArray[np.int64] | None = None,
        anchor: Doubles | None = None,
    ) -> Doubles:
        """For each start: whether its fit converged, ln L, the values and the errors.

        `draws` has each fit's number in a bootstrap, and its seed. With `lengths`, which has a row
        for each fit, the fits take each term's rows in turn. A doubtful fit is tried again along
        the profile from the `anchor`.
        """
        out = np.full((len(starts), 2 + 2 * self.size), np.nan)
        out[:, 0] = 0
        given = self.handle.pointer, len(starts), starts.ctypes, fixed.ctypes
        origin = None if anchor is None else anchor.ctypes
        drawn = (None, 0) if draws is None else (draws[0].ctypes, draws[1])
        taken = None if lengths is None else lengths.ctypes
        interruptibly(lambda poll: _fit_each(*given, origin, *drawn, taken, poll, out.ctypes))
        return out

    def replace_data(self, term: int, columns: Sequence[Doubles]) -> None:
        """Every objective that shares the term sees them."""
        c.check(_replace_data(self.handle.pointer, term, *_described(columns)))
        self._lent[term] = columns


def _known(number: int) -> Objective:
    if number not in _spread:
        raise c.Error("a likelihood with job= is unpickled only in a worker that has made it")
    return _spread[number]


def _objective_of(term: Term) -> Objective:
    names, graph, handle = list(term.columns), term.density.graph(), c.Handle(_free)
    if term.device != "cpu":
        graph.look_for_nvrtc()
    parameters = c.c_texts(term.density.layout.names, "start"), term.ranges.ctypes, len(term.ranges)
    data = _described(list(term.columns.values()))
    shares = [names.index(name) if name in names else -1 for name in (COUNTS, WEIGHTS)]
    place = c.c_text(term.device), term.threads, term.job and term.job._job.pointer
    c.check(_make(graph.handle.pointer, *parameters, *data, *shares, *place, handle.pointer))
    return Objective([term], handle)


def _described(columns: Sequence[Doubles]) -> tuple[Any, Any, int]:
    count = len(columns)
    starts = (c_void_p * count)(*(column.ctypes.data for column in columns))
    return starts, (c_int64 * count)(*map(len, columns)), count
