"""Arrays in a GPU's memory, and the functions of device.cpp."""

from __future__ import annotations

import math
import sys
import threading
from ctypes import Structure, byref, c_int, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _library as c
from .._library import declare, mirrors
from .dlpack import Loan, gpu_of


@mirrors("device_rows")
class CDeviceRows(Structure):
    _fields_ = (
        ("reader", c_void_p),
        ("stream", c_void_p),
        ("factors", c_void_p),
        ("states", c_int64),
        ("width", c_int64),
        ("row_stride", c_int64),
        ("column_stride", c_int64),
        ("element_bytes", c_int64),
    )


_make = declare("python_reader_make", c_int, c_int, c_void_p)
_free = declare("python_reader_free", None, c_void_p)
_enter = declare("python_reader_enter", c_int, c_void_p, c_void_p)
_leave = declare("python_reader_leave", None, c_void_p)
_fetch = declare("python_reader_fetch", c_int, c_void_p, c_void_p, c_void_p, c_int64, c_void_p)
push_rows = declare("python_push_device_rows", c_int, c_void_p, c_int64, *[c_void_p] * 3)
allreduce = declare("python_allreduce_device_rows", c_int, *[c_void_p] * 4)


class _Readers(threading.local):
    """A reader has buffers, so each thread has its own for each GPU."""

    def __init__(self) -> None:
        self._known: dict[int, c.Handle] = {}

    def of(self, gpu: int, what: str) -> c.Handle:
        if gpu not in self._known:
            reader = c.Handle(_free)
            if _make(gpu, byref(reader.pointer)):
                raise c.Error(
                    f"cannot read {what} on GPU {gpu}: {c.from_c_text(c.last_error())}. "
                    "A NumPy copy of the array needs no CUDA"
                )
            self._known[gpu] = reader
        return self._known[gpu]


_readers = _Readers()


class DeviceArray(Loan):
    """It is read on the reader's stream, which its library has told to wait for the values."""

    def __init__(self, values: Any, gpu: int, what: str) -> None:
        if hasattr(values, "resolve_neg"):  # PyTorch may keep a sign where DLPack does not see it.
            values = values.resolve_neg()
        self._reader = _readers.of(gpu, what)
        self._stream = c_void_p()
        # The libraries export only from the current GPU. PyTorch keeps its own record of that.
        torch = sys.modules.get("torch")
        if torch and isinstance(values, torch.Tensor):
            with torch.cuda.device(gpu):
                capsule = self._export(values)
        else:
            capsule = self._export(values)
        super().__init__(capsule, what)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)

    def _export(self, values: Any) -> Any:
        c.check(_enter(self._reader.pointer, byref(self._stream)))
        try:
            return values.__dlpack__(stream=self._stream.value)
        finally:
            _leave(self._reader.pointer)

    def __len__(self) -> int:
        return self.shape[0]

    def can_be_folded(self) -> bool:
        aligned = self.address % self.dtype.itemsize == 0
        return self.dtype.char in "df" and aligned and self.size > 0

    def reshape(self, states: int, width: int) -> DeviceArray:
        """Turns one flat array into rows, in place."""
        (step,) = self.strides
        self.ndim, self.shape, self.strides = 2, (states, width), (width * step, step)
        return self

    def rows(self) -> CDeviceRows:
        """A matrix as the library takes it. The caller keeps this array alive."""
        layout = (*self.shape, *self.strides, self.dtype.itemsize)
        return CDeviceRows(self._reader.pointer, self._stream, self.address, *layout)

    def to_host(self) -> NDArray[Any]:
        if not self.size:
            return np.empty(self.shape, self.dtype)
        steps = [stride * self.dtype.itemsize for stride in self.strides]
        reaches = [(length - 1) * step for length, step in zip(self.shape, steps, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        room = np.empty(sum(map(abs, reaches)) + self.dtype.itemsize, np.uint8)
        start = self.address - before
        c.check(_fetch(self._reader.pointer, room.ctypes.data, start, room.size, self._stream))
        return np.ndarray(self.shape, self.dtype, room, before, steps)


def device_array(values: Any, what: str) -> DeviceArray | None:
    """None for what NumPy is to read: it is on the host, or it is JAX's and out of our reach."""
    if getattr(values, "requires_grad", False) is True:
        raise ValueError(f"prodstream computes no gradient; call .detach() on {what}")
    gpu = gpu_of(values)
    try:
        return None if gpu is None else DeviceArray(values, gpu, what)
    except c.Error:
        if type(values).__module__.startswith("jax"):  # It alone lets NumPy copy from a GPU.
            return None
        raise


def on_host(values: Any, what: str) -> Any:
    """A copy of an array that lies in a GPU, and anything else as it is."""
    array = device_array(values, what)
    return values if array is None else array.to_host()


def beside(example: Any, array: NDArray[Any]) -> Any:
    """`array` in a form that mixes with `example` in arithmetic. JAX takes NumPy's as it is."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(example, torch.Tensor):
        return torch.tensor(array, device=example.device)
    if cupy and isinstance(example, cupy.ndarray):
        with example.device:
            return cupy.asarray(array)
    return array
