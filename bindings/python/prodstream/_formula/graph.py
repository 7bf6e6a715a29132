"""The graph that a formula is recorded into. It lives in the library; see formula.cpp."""

import contextlib
import contextvars
import importlib.util
import inspect
import traceback
from collections.abc import Iterator, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import NoReturn

import numpy as np

from .. import _library as c
from .._arrays.host import Doubles
from .._interrupts import Poll, poll
from .._options import Op

_make = c.declare("python_formula_make", c_int, POINTER(c_void_p))
_free = c.declare("python_formula_free", None, c_void_p)
_set_poll = c.declare("python_formula_set_poll", None, c_void_p, Poll)
_add_folder = c.declare("python_formula_add_compiler_folder", c_int, c_void_p, c_char_p)
_add_node = c.declare(
    "python_formula_add_node", c_int, c_void_p, c_char_p, c_void_p, c_int, c_double, POINTER(c_int)
)
_add_output = c.declare("python_formula_add_output", c_int, c_void_p, c_char_p, c_int, c_int, c_int)
_evaluate = c.declare(
    "python_formula_evaluate",
    c_int,
    *(c_void_p, c_int, c_void_p, c_int, c_int64, c_void_p, POINTER(c_int)),
)

Addition = tuple[str, Sequence[int], float]
_LIBRARIES = ("prodstream", "numpy", "scipy", "pandas", "contextlib")


class RecordingError(c.Error, TypeError):
    """A formula does something that cannot be recorded."""

    __module__ = "prodstream"


def refuse(advice: str) -> NoReturn:
    """Raises an error that points at the innermost line of the user's own."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in _LIBRARIES:
            place = traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
            text = f" (`{place.line}`)" if place.line else ""
            raise RecordingError(f"{Path(place.filename).name}, line {line}{text}: {advice}")
    raise RecordingError(advice)


class Graph:
    """Nodes are numbers. Equal expressions get the same one."""

    #: The one that this thread is recording into.
    current: contextvars.ContextVar["Graph | None"] = contextvars.ContextVar("graph", default=None)

    def __init__(self, takes_arrays: bool = False) -> None:
        """If it `takes_arrays`, each array that a function closes over becomes a parameter."""
        self.handle = c.Handle(_free)
        c.check(_make(self.handle.pointer))
        self.takes_arrays = takes_arrays
        self.arrays: list[Doubles] = []
        self.open_integrals = 0
        self.additions: list[Addition] = []  #: Adding them again gives the same graph.

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        token = Graph.current.set(self)
        try:
            yield
        finally:
            Graph.current.reset(token)

    def add(self, operation: str, operands: Sequence[int] = (), number: float = 0) -> int:
        added, nodes = c_int(), (c_int * len(operands))(*operands)
        name = operation.encode()
        try:
            c.check(_add_node(self.handle.pointer, name, nodes, len(nodes), number, added))
        except c.Error as error:
            cause = str(error)
        else:
            self.additions.append((operation, operands, number))
            return added.value
        refuse(cause)

    def add_output(self, name: str, op: Op, factor: int | None, prior: int | None) -> None:
        nodes = [-1 if node is None else node for node in (factor, prior)]
        c.check(_add_output(self.handle.pointer, c.c_text(name), op.code, *nodes))

    def look_for_nvrtc(self) -> None:
        """Tells the library where NVIDIA's wheels have put it."""
        package = importlib.util.find_spec("nvidia")
        for root in (package and package.submodule_search_locations) or ():
            for path in Path(root).glob("*/lib/libnvrtc.so.*"):
                c.check(_add_folder(self.handle.pointer, bytes(path.parent)))

    def end_on_interrupt(self, failures: list[BaseException]) -> None:
        """A scan then ends if a signal's handler raises, and adds that to `failures`."""
        self._poll = poll(failures)
        _set_poll(self.handle.pointer, self._poll)

    def evaluate(self, node: int) -> tuple[Doubles, bool]:
        """Its value for each element of the arrays, and whether all integrals converged."""
        shape = np.broadcast_shapes(*(array.shape for array in self.arrays))
        parameters, values = np.empty((*shape, len(self.arrays))), np.empty(shape)
        for index, array in enumerate(self.arrays):
            parameters[..., index] = array
        converged = c_int()
        given = parameters.ctypes, len(self.arrays), values.size
        c.check(_evaluate(self.handle.pointer, node, *given, values.ctypes, converged))
        return values, bool(converged)
