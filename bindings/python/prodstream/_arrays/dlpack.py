"""Reads DLPack, by which CuPy, PyTorch and JAX lend their arrays' memory."""

import ctypes
import math
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

_CUDA, _CUDA_MANAGED = 2, 13
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}

_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def gpu_of(values: Any) -> int | None:
    """The number of the one NVIDIA GPU that holds the array, if there is such a GPU."""
    if not hasattr(values, "__dlpack_device__"):
        return None
    try:
        kind, index = values.__dlpack_device__()
    except (BufferError, TypeError):  # As for a sharded array, which NumPy can still gather.
        return None
    return int(index) if kind in (_CUDA, _CUDA_MANAGED) else None


class Loan:
    """An array's memory, which stays valid as long as this does. The strides count elements."""

    def __init__(self, capsule: Any, what: str) -> None:
        self._capsule = capsule  # It is never marked as used, so it frees the tensor itself.
        tensor = _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
        if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
            raise TypeError(f"{what} has a type that NumPy lacks, as bfloat16 is; make it float64")
        self.dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
        self.address: int = (tensor.data or 0) + tensor.byte_offset
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.ndim])
        gapless = [math.prod(self.shape[axis + 1 :]) for axis in range(tensor.ndim)]
        size = self.dtype.itemsize
        # CuPy divides a negative stride's bytes as an unsigned number, which wrapping undoes.
        self.strides: tuple[int, ...] = tuple(
            c_int64(stride * size).value // size
            for stride in (tensor.strides[: tensor.ndim] if tensor.strides else gapless)
        )
