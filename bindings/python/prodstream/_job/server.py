"""One worker runs an optimiser or a sampler, and all evaluate its points."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, Structure, c_char, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Any

from numpy import frombuffer, ndarray
from numpy.typing import ArrayLike

from .. import _library as c
from .._arrays.device import DeviceArray
from .._arrays.host import FLOAT64, Doubles, address, factors, numbers, packed, writable_pointer
from .._failure import ServeScope, cause_of, flush_and_encode
from .._result import RECORD, Results, by_outputs
from .row_options import RowOptions

Terms = Callable[[Doubles], ArrayLike]


@c.mirrors("exchange")
class _Exchange(Structure):
    _fields_ = (
        ("count", c_int64),
        ("dimension", c_int64),
        ("points", POINTER(c_char)),
        ("rows", c_void_p),
        ("on_device", c_void_p),
        ("width", c_int64),
        ("cause", c_char_p),
    )


_Callback = ctypes.CFUNCTYPE(None)
_serve = c.declare(
    "python_serve", c_int, c_void_p, c_void_p, c_int64, c_void_p, _Callback, c_void_p
)
_stop = c.declare("python_server_stop", c_int, c_void_p)
_free = c.declare("python_server_free", None, c_void_p)
_results = c.declare("python_server_results", None, c_void_p, c_void_p)
# It takes only bytes and ctypes' own pointers. Declaring that would double the time of a call.
_evaluate = c.declare("python_server_evaluate", c_int)
_addressof = ctypes.addressof

# The servers whose block this worker is in, as the first worker.
_leading: list[Server] = []


class Server(ServeScope):
    """Job.serve() makes one, for a `with` block. Only the first worker gets it from there.

    It can be pickled with a sampler that holds it. The copy calls whichever server is leading then.
    """

    def __init__(self, job: c.Handle, terms: Terms, options: RowOptions, random: bool) -> None:
        self._job = job
        self._terms = terms
        self._options = options
        self._random = random
        self._exchange = _Exchange()
        self._callback: Any = None
        self._lent: Any = None
        self._raised: BaseException | None = None
        self._server: c.Handle | None = None
        self._known: tuple[Any, Any, Any] = (None, None, None)

    def __call__(self, points: ArrayLike) -> Any:
        """A float for one point, and an array for a (states, parameters) array of them.

        That is the result's logarithm, or a sum as it is. With outputs it is a dict of those.
        """
        if (server := self._server) is None:
            raise _not_serving()
        if type(points) is ndarray and points.dtype is FLOAT64:
            table = points
        else:
            table = numbers(points, "the points").astype(FLOAT64)
        known_shape, shape, room_for_values = self._known
        if known_shape != table.shape:
            shape, room_for_values = self._prepare(table)
        room = room_for_values()
        if status := _evaluate(server.pointer, shape, table.tobytes(), room):
            self._raise(status)
        single = table.ndim < 2
        if names := self._options.names:
            parts = room if single else frombuffer(room).reshape(len(names), -1)
            return dict(zip(names, parts, strict=True))
        return room[0] if single else frombuffer(room, FLOAT64)

    def _prepare(self, table: Doubles) -> tuple[Any, Any]:
        if table.ndim > 2:
            raise ValueError(f"points must have the shape (states, parameters), not {table.shape}")
        shape = (c_int64 * 2)(*(table.shape if table.ndim == 2 else (1, table.size)))
        # This is quicker to make and to pass than a NumPy array.
        room_for_values = c_double * (shape[0] * max(len(self._options.names), 1))
        self._known = (table.shape, shape, room_for_values)
        return shape, room_for_values

    def results(self, points: ArrayLike) -> Results:
        """The whole results for these points, as allreduce() gives them."""
        self(points)
        assert self._server is not None
        room = (c_double * (3 * self._known[2]._length_))()
        _results(self._server.pointer, room)
        return by_outputs(self._options.names, frombuffer(room, RECORD))

    def _lender(self) -> Callable[[], None]:
        """The library's callback. It is kept short, as a call may take only microseconds."""
        asked, terms = self._exchange, self._terms
        points = asked.points  # It shares the member's memory, and so follows its changes.

        def lend_rows() -> None:
            try:
                count, dimension = asked.count, asked.dimension
                self._lent = None
                # Bytes cannot be written to, and the terms may keep them.
                copy = points[: 8 * count * dimension]
                rows: Any = terms(ndarray((count, dimension), FLOAT64, copy))
                if type(rows) is ndarray and rows.dtype is FLOAT64 and rows.flags.carray:
                    self._lent = rows
                    asked.rows = _addressof(writable_pointer(rows))
                else:
                    rows = self._lend_other_rows(rows)
                shape = rows.shape
                if len(shape) != 2 or shape[0] != count:
                    raise ValueError(f"the terms must have the shape ({count}, width), not {shape}")
                asked.width = shape[1]
            except BaseException as error:
                self._raised = error
                asked.cause = flush_and_encode(cause_of(error))

        return lend_rows

    def _lend_other_rows(self, given: ArrayLike) -> Any:
        if isinstance(rows := factors(given, "the terms"), DeviceArray):
            self._lent = (rows, rows.rows() if rows.ndim == 2 else _Exchange())
            self._exchange.on_device = _addressof(self._lent[1])
        else:
            self._lent = packed(rows)
            self._exchange.rows = address(self._lent)
        return rows

    def _raise(self, status: int) -> None:
        """What the terms raised on this worker, or else the library's error."""
        raised, self._raised = self._raised, None
        if raised is not None:
            raise raised
        c.check(status)

    def __enter__(self) -> Server | None:  # type: ignore[override]
        width = self._options.implied_width() or 0
        options = c.CRoundOptions(**self._options.members(width), random=bool(self._random))
        server, self._callback = c.Handle(_free), _Callback(self._lender())
        exchange, out = ctypes.byref(self._exchange), ctypes.byref(server.pointer)
        self._raise(
            _serve(self._job.pointer, ctypes.byref(options), width, exchange, self._callback, out)
        )
        if not server.pointer:
            return None
        self._server = server
        _leading.append(self)
        return self

    def _leave(self) -> None:
        if self._server is not None:
            self._raise(_stop(self._server.pointer))

    def _leads(self) -> bool:
        return self._server is not None

    def _release(self) -> None:
        if self._server is not None:
            self._server.free()
            _leading.remove(self)
        self._server = self._callback = self._lent = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _LeadingServer, ()


class _LeadingServer:
    """A Server that was pickled."""

    def __call__(self, points: ArrayLike) -> Any:
        return self._server()(points)

    def results(self, points: ArrayLike) -> Results:
        return self._server().results(points)

    @staticmethod
    def _server() -> Server:
        if not _leading:
            raise _not_serving()
        return _leading[-1]


def _not_serving() -> c.Error:
    return c.Error(
        "points are evaluated inside `with job.serve(...)`, by the first worker's own process"
    )
