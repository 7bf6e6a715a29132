"""Rounds give their results to the workers at once, and store nothing."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy import frombuffer, ndarray
from numpy.typing import ArrayLike, NDArray

from .. import _library as c
from .._arrays import device
from .._arrays.containers import require_same_labels
from .._arrays.device import DeviceArray
from .._arrays.host import (
    FLOAT64,
    Doubles,
    address,
    factors,
    int64,
    numbers,
    packed,
    packed_powers,
    pointer,
    require_shape,
    writable_pointer,
)
from .._options import Op
from .._result import RECORD, Results, by_outputs
from .row_options import Outputs, RowOptions

_blank = object.__new__


class Round:
    """The library's description of rounds of one shape. Making it takes longer than a small one."""

    def __init__(self, job: c.Handle, shape: tuple[int, ...], options: RowOptions) -> None:
        self.shape = shape
        self.names = options.names
        count = shape[0] * max(len(self.names), 1)
        # These are quicker to make and to pass than NumPy's arrays.
        self.room_for_results: Any = ctypes.c_double * (3 * count)
        self.room_for_values: Any = ctypes.c_double * count
        self._handle = c.Handle(c.round_free)
        self.pointer = self._handle.pointer
        given = c.CRoundOptions(**options.members(shape[1]))
        c.check(c.round_make(job.pointer, *shape, ctypes.byref(given), ctypes.byref(self.pointer)))


class Rounds:
    """The part of a Job that needs no aggregator. Its calls are collective."""

    def __init__(self, handle: c.Handle) -> None:
        self._handle = handle
        self._recent: list[tuple[Any, Round]] = []
        self._plain: tuple[Any, Any, Any, Any] = (None, None, None, None)

    def allreduce(
        self,
        rows: ArrayLike,
        states: int | None = None,
        op: Op | str = Op.product,
        outputs: Outputs | None = None,
        weights: ArrayLike | None = None,
        powers_of_two: ArrayLike | None = None,
        total_width: int | None = None,
    ) -> Results:
        """Reduces a (states, width) array over all workers, and returns the results to each.

        The width may differ by rank. Given `states`, the rows may also lie in one flat array.
        The results are the first output's, and their `outputs` has each by its name.
        """
        # A repeat of the last plain round is spelled out, since each call of a helper costs a
        # thousand factors' time.
        known_shape, known_op, known_total, planned = self._plain
        if (
            type(rows) is ndarray
            and rows.shape == known_shape
            and op == known_op
            and total_width == known_total
            and states is None
            and outputs is None
            and weights is None
            and powers_of_two is None
            and rows.dtype is FLOAT64
            and rows.flags.carray
        ):
            room = planned.room_for_results()
            if status := c.allreduce(planned.pointer, writable_pointer(rows), None, room):
                c.check(status)
            results = _blank(Results)
            results._records = frombuffer(room, RECORD)
            return results

        block = _as_rows(rows, states)
        if weights is not None:
            require_same_labels({"rows": rows, "weights": weights}, axis=-1)
        planned = self._plan(block.shape, op, outputs, weights, total_width)
        if outputs is None and weights is None:
            self._plain = (block.shape, op, total_width, planned)
        powers = None if powers_of_two is None else packed_powers(powers_of_two, len(block))
        room = planned.room_for_results()
        scales = None if powers is None else pointer(powers)
        if isinstance(block, DeviceArray):
            c.check(device.allreduce(planned.pointer, ctypes.byref(block.rows()), scales, room))
        else:
            c.check(c.allreduce(planned.pointer, pointer(packed(block)), scales, room))
        return by_outputs(planned.names, frombuffer(room, RECORD))

    def _plan(
        self,
        shape: tuple[int, ...],
        op: Op | str,
        outputs: Outputs | None,
        weights: ArrayLike | None,
        total_width: int | None,
    ) -> Round:
        """One of the last few rounds, if it had the same options."""
        listed = list(outputs.items()) if isinstance(outputs, Mapping) else outputs
        weighed = None if weights is None else packed(numbers(weights, "weights"))
        key = (
            shape,
            op,
            total_width,
            listed,
            weighed is None or (weighed.shape, weighed.tobytes()),
        )
        for known, planned in self._recent:
            if known == key:
                return planned
        planned = Round(self._handle, shape, RowOptions(op, outputs, weighed, total_width))
        self._recent = [(key, planned), *self._recent[:3]]
        return planned

    def dot(self, x: ArrayLike, y: ArrayLike, *, total_width: int | None = None) -> float | Doubles:
        """The inner product over all workers, correctly rounded. A matrix `x` gives one a row.

        With `total_width`, the workers' lengths must add up to it.
        """
        left, right = packed(numbers(x, "x")), packed(numbers(y, "y"))
        if left is not x and right is not y:
            require_same_labels({"x": x, "y": y}, axis=-1)
        if left.ndim not in (1, 2):
            raise ValueError(f"x must have the shape (length,) or (rows, length), not {left.shape}")
        require_shape(right, left.shape[-1:], "y")
        products = np.empty(len(left) if left.ndim == 2 else 1)
        c.check(
            c.job_dot_rows(
                self._handle.pointer,
                address(left),
                len(products),
                len(right),
                address(right),
                int64(total_width or 0),
                address(products),
            )
        )
        return products if left.ndim == 2 else float(products[0])


def _as_rows(rows: ArrayLike, states: int | None) -> NDArray[Any] | DeviceArray:
    block = factors(rows, "rows")
    if states is not None and int64(states) > 0 and block.ndim == 1:
        block = block.reshape(states, len(block) // states) if len(block) % states == 0 else block
    if block.ndim != 2 or states not in (None, len(block)):
        wanted = "states" if states is None else states
        raise ValueError(f"rows must have the shape ({wanted}, width), not {block.shape}")
    return block
