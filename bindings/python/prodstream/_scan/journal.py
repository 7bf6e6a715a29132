"""The finished states of a running or killed job, through the library's reader."""

import ctypes
import enum
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

import numpy as np

from .. import _library as c
from .._arrays.host import Doubles, address
from .._result import RECORD, Results
from .description import Contents, Entry, ops_of, parse

_open = c.declare("python_journal_open", c_int, c_char_p, c_void_p)
_free = c.declare("python_journal_free", None, c_void_p)
_description = c.declare("python_journal_description", c_char_p, c_void_p)
_relation = c.declare("python_journal_relation", c_int, c_void_p, c_char_p, c_void_p)
_read = c.declare("python_journal_read", c_int, c_void_p, c_int64, c_void_p, c_void_p)
_axis_points = c.declare("python_axis_points", c_int, c_double, c_double, c_int64, c_int, c_void_p)


class Relation(enum.Enum):
    """What a journal is to the results file beside it, as in the library's description.hpp."""

    nothing_new = 0
    level = 1
    ahead = 2
    replacing = 3
    unrelated = 4


class Journal:
    def __init__(self, path: Path) -> None:
        self._handle = c.Handle(_free)
        c.check(_open(os.fsencode(path), ctypes.byref(self._handle.pointer)))
        self.entries = parse(_description(self._handle.pointer), path)

    def relation(self, description: bytes | None) -> Relation:
        answer = c_int()
        c.check(_relation(self._handle.pointer, description, ctypes.byref(answer)))
        return Relation(answer.value)

    def read(self, entry: Entry) -> Contents:
        records = np.empty((len(ops_of(entry)), entry["stored_states"]), RECORD)
        parameters = np.empty((len(entry["parameter_names"]), entry["stored_states"]))
        c.check(_read(self._handle.pointer, entry["index"], address(records), address(parameters)))
        return [Results(row) for row in records], list(parameters)


def axis_points(low: float, high: float, count: int, logarithmic: bool = False) -> Doubles:
    points = np.empty(count)
    c.check(_axis_points(low, high, count, logarithmic, address(points)))
    return points
