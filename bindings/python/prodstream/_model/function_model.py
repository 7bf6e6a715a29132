"""Calls a model's function for the library, and checks what it returns."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _library as c
from .._arrays.device import CDeviceRows, DeviceArray, beside
from .._arrays.dlpack import gpu_of
from .._arrays.host import FLOAT64, INT64, Doubles, address, factors, numbers, packed
from .._failure import cause_of, flush_and_encode, print_traceback
from .arguments import Match
from .inputs import Arrays
from .structs import CList, CReply, Status, free_shard

Options = dict[str, ctypes.c_int64 | ctypes.c_double]

_DONE, _RAISED, _MISUSED = Status.done, Status.raised, Status.misused
_addressof, _string_at = ctypes.addressof, ctypes.string_at
_from_buffer: Any = ctypes.c_char.from_buffer


class FunctionModel:
    """Nothing that the function is given is ever reused, so it may keep all of it."""

    def __init__(
        self,
        match: Callable[[list[str]], Match],
        options: Options,
        outputs: list[str] | None,
        arrays: Arrays,
        as_dict: bool,
    ) -> None:
        """`match` is given the names of the data's columns, once those are known."""
        self._match = match
        self._function: Callable[..., Any]
        self._prior: Callable[..., ArrayLike] | None = None
        self._options = options
        self._outputs = outputs
        self._arrays = arrays
        self._as_dict = as_dict
        self._gpu_data = next((each for each in arrays.values() if gpu_of(each) is not None), None)
        self._parts = (ctypes.c_int64 * (2 * len(outputs or [""])))()
        self._on_device = (CDeviceRows * len(outputs or [""]))()
        self.reply = CReply(status=Status.done, parts=self._parts)
        self.buffer_size = np.getbufsize()  # The caller puts it back.
        self._has_failed = False
        self._column_names: list[str] = []
        self._state_bytes = 0
        self._rows = 0
        self._shard: Arrays = {}
        self._keywords: dict[str, float] = {}
        self._only_column: NDArray[Any] | None = None
        self._lent: Any = None
        # Once glibc has freed one large block, it keeps smaller ones, such as the function's
        # temporary arrays. Otherwise their page faults can take longer than the arithmetic.
        np.empty(30 << 20, np.uint8)

    def callback(self, method: Callable[..., None]) -> Callable[..., None]:
        """`method`, with its outcome put in the reply."""

        def call(*arguments: Any) -> None:
            try:
                method(*arguments)
                self.reply.status = Status.done
            except BaseException as error:
                self._report(error, Status.misused)

        return call

    def _report(self, error: BaseException, status: Status) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.reply.status = Status.interrupted
            return
        if not self._has_failed:
            print_traceback(error)
        self._has_failed = True
        self.reply.cause = flush_and_encode(cause_of(error))
        ordinary = isinstance(error, Exception) and not isinstance(error, MemoryError)
        self.reply.status = status if ordinary else Status.misused

    def name_parameters(self, columns: Any, count: int) -> None:
        self._column_names = [c.from_c_text(name) for name in columns[:count]]
        match = self._match(list(self._column_names))
        self._function, self._prior = match.function, match.prior
        self._state_bytes = 8 * len(match.names)
        self.reply.names = CList.of_texts(match.names)

    def load(self, starts: Any, first_row: int, rows: int, owner: int) -> None:
        handle = c.Handle(free_shard)
        handle.pointer.value = owner
        self._rows = rows
        self._keywords = {keyword: value.value for keyword, value in self._options.items()}
        self._shard = {
            name: array[first_row : first_row + rows] if array.ndim else array
            for name, array in self._arrays.items()
        }
        for index, name in enumerate([] if self._arrays else self._column_names):
            memory: Any = (ctypes.c_double * rows).from_address(starts[index])
            memory.owner = handle
            self._shard[name] = np.frombuffer(memoryview(memory).toreadonly())
        self._only_column = next(iter(self._shard.values()), None)
        # NumPy copies what it broadcasts, unless a row is as long as its buffer. That costs up to
        # half the time. A very short buffer costs more, though, most of all where types differ.
        doubles = all(array.dtype == FLOAT64 for array in self._shard.values())
        shorten = (160 if doubles else 400) <= rows < self.buffer_size
        np.setbufsize(rows - rows % 16 if shorten else self.buffer_size)

    def fill(self, states: int, start: int, with_priors: int) -> None:
        """A callback by itself, and kept short, as a call may take only microseconds."""
        failure = _RAISED
        try:
            size = self._state_bytes
            copy = _string_at(start, states * size)
            table: Doubles = np.ndarray((size // 8, states, 1), FLOAT64, copy, 0, (8, size, 8))
            # The last rows are freed first, so that the new ones take their place in the cache.
            self._lent = priors = None
            if with_priors and self._prior is not None:
                # An array in a GPU cannot be made read-only, so each function gets its own.
                own = table if self._gpu_data is None else beside(self._gpu_data, table)
                made = self._prior(*own)
                failure = _MISUSED
                priors = _one_a_state(made, states, "the prior", FLOAT64)
                failure = _RAISED
            if self._gpu_data is not None:
                table = beside(self._gpu_data, table)
            data = self._shard.copy() if self._as_dict else self._only_column
            answer = self._lent = self._function(data, *table, **self._keywords)
            failure = _MISUSED
            if (
                type(answer) is np.ndarray
                and answer.shape == (states, self._rows)
                and answer.dtype is FLOAT64
                and answer.flags.carray
                and priors is None
                and self._outputs is None
            ):
                self._parts[0] = _addressof(_from_buffer(answer))
                self._parts[1] = self._rows
            else:
                self._lend(answer, priors, states)
            self.reply.status = _DONE
        except BaseException as error:
            self._report(error, failure)

    def _lend(self, answer: Any, priors: Doubles | None, states: int) -> None:
        lent: list[Any] = []
        self._lent = lent
        if priors is not None:
            lent.append(priors)
            self.reply.priors = address(lent[-1])
        if isinstance(answer, tuple):
            answer, powers = answer
            lent.append(_one_a_state(powers, states, "the powers of two", INT64))
            self.reply.powers = address(lent[-1])
        for index, part in enumerate(self._parts_of(answer)):
            array = self._factors(part, states)
            lent.append(array)
            self._parts[2 * index + 1] = array.size // states
            if isinstance(array, DeviceArray):
                self._on_device[index] = array.rows()
                self.reply.on_device = _addressof(self._on_device)
            else:
                self._on_device[index].reader = None
                self._parts[2 * index] = address(array)

    def _parts_of(self, answer: Any) -> Sequence[Any]:
        if self._outputs is None and not isinstance(answer, dict):
            return (answer,)
        if not isinstance(answer, Mapping):
            raise TypeError(f"the model must return a dict of its outputs, {self._outputs}")
        if self._outputs is None or answer.keys() != set(self._outputs):
            raise ValueError(f"the model returned these outputs, so say outputs={list(answer)}")
        return [answer[name] for name in self._outputs]

    def _factors(self, values: ArrayLike, states: int) -> Doubles | DeviceArray:
        array = factors(values, "the model's factors")
        shape = array.shape
        if not 1 <= len(shape) <= 2 or shape[0] != states or shape[-1] >= 2**30:
            raise ValueError(
                f"the model's factors must have the shape {(states, self._rows)}, or {(states,)} "
                f"for one number a state, not {shape}"
            )
        if isinstance(array, DeviceArray):
            return array if array.ndim == 2 else array.reshape(states, 1)
        return packed(array)


def _one_a_state(values: ArrayLike, states: int, what: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A copy of one value a state, or of a single one for all."""
    array = numbers(values, what, dtype)
    if array.shape not in ((), (states,), (states, 1)):
        raise ValueError(f"{what} must have the shape {(states, 1)}, not {array.shape}")
    copy = np.empty(states, dtype)
    copy[:] = array.reshape(-1)
    return copy
