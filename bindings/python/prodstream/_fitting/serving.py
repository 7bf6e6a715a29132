"""One worker calls a likelihood whose rows are spread over a job, and the others follow."""

from ctypes import POINTER, c_int, c_void_p
from typing import Generic, TypeVar

from .. import _library as c
from .._failure import ServeScope
from .objective import Objective

_serve = c.declare("python_objective_serve", c_int, c_void_p, c_void_p, POINTER(c_void_p))
_stop = c.declare("python_serving_stop", c_int, c_void_p)
_free = c.declare("python_serving_free", None, c_void_p)

_Served = TypeVar("_Served")


class Serving(ServeScope, Generic[_Served]):
    """For a `with` block, which gives `served` to the first worker and None to the others."""

    def __init__(self, job: c.Handle, objective: Objective, served: _Served) -> None:
        self._job, self._objective, self._served = job, objective, served
        self._handle = c.Handle(_free)

    def __enter__(self) -> _Served | None:  # type: ignore[override]
        c.check(_serve(self._job.pointer, self._objective.handle.pointer, self._handle.pointer))
        self._objective.is_served = bool(self._handle.pointer)
        return self._served if self._objective.is_served else None

    def _leave(self) -> None:
        c.check(_stop(self._handle.pointer))

    def _leads(self) -> bool:
        return self._objective.is_served

    def _release(self) -> None:
        self._objective.is_served = False
        self._handle.free()
