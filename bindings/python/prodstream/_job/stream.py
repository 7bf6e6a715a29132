"""One run of states."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import ArrayLike, NDArray

from .. import _library as c
from .._arrays import device
from .._arrays.containers import labels_in, require_same_labels
from .._arrays.device import DeviceArray
from .._arrays.host import (
    FLOAT64,
    Doubles,
    address,
    borrowed,
    factors,
    int64,
    is_packed,
    numbers,
    packed,
    packed_powers,
    require_shape,
    writable_pointer,
)
from .._failure import Scope
from .._outcome import Outcome, Summary
from .._result import RECORD, Results, from_c

# A block in another layout is converted in parts of this many factors, which stay in the cache.
_FACTORS_A_COPY = 1 << 16


class Stream(Scope):
    """Job.open() makes one. Every worker pushes its row for each state, in order, and closes.

    An array of the wrong shape or type raises ValueError or TypeError, and nothing is pushed.
    A gap, a repeat or an early close ends the job, and raises an Error.
    """

    def __init__(
        self,
        handle: c.Handle,
        width: int,
        output_names: list[str],
        parameter_names: list[str],
        job: c.Handle,
    ) -> None:
        self._handle = handle
        self._width = width
        self._output_names = output_names
        self._parameter_names = parameter_names
        self._job = job
        self._outcome: Outcome | None = None

    def first_state(self) -> int:
        """Where to start: 0, or in a resumed run a few states before the first that is missing."""
        return int(c.stream_first_state(self._handle.pointer))

    def push(
        self, state: int, row: ArrayLike, power_of_two: int = 0, parameters: ArrayLike | None = None
    ) -> None:
        """This rank's factors for `state`, and the state's parameters if the stream has any.

        The first output, if it is a product, counts as multiplied by 2**power_of_two.
        """
        given = factors(row, "the row")
        require_shape(given, (self._width,), "the row")
        if parameters is not None or self._parameter_names or isinstance(given, DeviceArray):
            point = None if parameters is None else self._in_order(parameters)[None]
            powers = [int64(power_of_two)] if power_of_two else None
            self._push_any_block(int64(state), given.reshape(1, self._width), powers, point)
            return
        given = packed(given)
        c.check(
            c.stream_push(
                self._handle.pointer,
                int64(state),
                address(given),
                self._width,
                int64(power_of_two),
            )
        )

    def push_block(
        self,
        first_state: int,
        rows: ArrayLike,
        powers_of_two: ArrayLike | None = None,
        parameters: ArrayLike | None = None,
    ) -> None:
        """A (states, width) array for consecutive states, with one power of two each or none.

        `parameters` has one row a state, or a named column each, and is the same on all workers.
        An array of float64 in C order is read where it lies; any other is converted. One in a GPU
        is folded there.
        """
        width = self._width
        # The usual case is spelled out, since each call of a helper costs a thousand factors' time.
        if (
            powers_of_two is None
            and parameters is None
            and not self._parameter_names
            and type(rows) is ndarray
            and rows.dtype is FLOAT64
            and rows.ndim == 2
            and rows.flags.carray
            and rows.size
            and type(first_state) is int
            and 0 <= first_state < 2**63
        ):
            start = writable_pointer(rows)
            states, given_width = rows.shape
            if given_width == width:
                pointer = self._handle.pointer
                if status := c.stream_push_block(pointer, first_state, start, states, width, None):
                    c.check(status)
                return
        self._push_any_block(int64(first_state), factors(rows, "rows"), powers_of_two, parameters)

    def _push_any_block(
        self,
        first_state: int,
        block: NDArray[Any] | DeviceArray,
        powers_of_two: ArrayLike | None,
        parameters: ArrayLike | None,
    ) -> None:
        width = self._width
        if block.shape[1:] != (width,):
            raise ValueError(f"rows must have the shape (states, {width}), not {block.shape}")
        powers = None if powers_of_two is None else packed_powers(powers_of_two, len(block))
        points = self._points(parameters, len(block))
        if isinstance(block, DeviceArray):
            starts = [None if array is None else address(array) for array in (powers, points)]
            rows = ctypes.byref(block.rows())
            c.check(device.push_rows(self._handle.pointer, first_state, rows, *starts))
            return

        step = max(len(block) if is_packed(block) else _FACTORS_A_COPY // max(width, 1), 1)
        for done in range(0, len(block), step):
            part = packed(block[done : done + step])
            scales = None if powers is None else address(powers[done:])
            values = None if points is None else address(points[done:])
            c.check(
                c.stream_push_with_parameters(
                    self._handle.pointer,
                    first_state + done,
                    address(part),
                    *part.shape,
                    scales,
                    values,
                )
            )

    def _points(self, parameters: ArrayLike | None, states: int) -> Doubles | None:
        count = len(self._parameter_names)
        if parameters is None:
            if count and self._width:
                raise ValueError(f"the stream has {count} parameters, so each push needs theirs")
            return None
        if not count:
            raise ValueError("the stream has no parameters; name them with open(parameters=...)")
        points = packed(self._in_order(parameters))
        if count > 1 or points.shape != (states,):
            require_shape(points, (states, count), "parameters")
        return points

    def _in_order(self, parameters: Any) -> NDArray[Any]:
        """They go by position, unless they have labels that name the stream's parameters."""
        names = self._parameter_names
        labels = None if isinstance(parameters, ndarray | list | tuple) else labels_in(parameters)
        if labels is None or not any(name in labels for name in names):
            return numbers(parameters, "parameters")
        if any(labels.count(name) != 1 for name in names):
            raise ValueError(f"parameters has the labels {labels}, but the stream's are {names}")
        require_same_labels({f"parameters[{name!r}]": parameters[name] for name in names})
        return numbers([parameters[name] for name in names], "parameters").T

    def row(self, state: int) -> Doubles:
        """A new array for a state's row, to fill and push. It starts as NaN."""
        return np.full(self._width, np.nan)

    def sync(self, end: int | None = None) -> Results:
        """Gives every worker the results since the last sync, once they are stored. Collective.

        They are the first output's, and their `outputs` has each by its name. A resumed run that
        skips stored states gets them in the stored run's generations, or else up to `end`.
        """
        out = c.CSynced()
        if end is None:
            c.check(c.stream_sync(self._handle.pointer, ctypes.byref(out)))
        else:
            c.check(c.stream_sync_to(self._handle.pointer, int64(end), ctypes.byref(out)))
        results = self._results_in(out, copy=True)
        for each in (results, *results.outputs.values()):
            each.first_state = out.first_state
        return results

    def _results_in(self, out: Any, copy: bool) -> Results:
        def at(start: int | None) -> Results:
            records = borrowed(start, out.result_count, RECORD, owner=self._handle)
            return Results(records.copy() if copy else records)

        results = at(out.results)
        results.outputs = {name: at(out.outputs[i]) for i, name in enumerate(self._output_names)}
        return results

    def close(self) -> Outcome:
        """Waits until all states are reduced and in the journal. Collective, the first time."""
        if self._outcome is None:
            out = c.COutcome()
            c.check(c.stream_close(self._handle.pointer, ctypes.byref(out)))
            summary = Summary(
                states=out.summary.states,
                best_state=out.summary.best_state,
                best=from_c(out.summary.best),
                total=from_c(out.summary.total),
                zeros=out.summary.zeros,
                infinities=out.summary.infinities,
                nans=out.summary.nans,
                seconds=out.summary.seconds,
            )
            self._outcome = Outcome(summary, self._results_in(out, copy=False))
        return self._outcome

    @property
    def outcome(self) -> Outcome:
        """What close() returned, for use after a `with` block."""
        if self._outcome is None:
            raise c.Error("the stream has no outcome until it is closed")
        return self._outcome

    def _leave(self) -> None:
        self.close()

    def _release(self) -> ctypes.c_void_p | None:
        """Gives up the library's stream, if it is still open."""
        return self._handle.release() if self._outcome is None else None
