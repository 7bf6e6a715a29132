"""Checks what users pass, and lends memory between NumPy and the library."""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .containers import plain_array, require_exact
from .device import DeviceArray, device_array, on_host

Doubles = NDArray[np.float64]
FLOAT64 = np.dtype(np.float64)
INT64 = np.dtype(np.int64)
#: So many doubles fit the second cache.
_CACHED_NUMBERS = 1 << 15


def int64(number: SupportsIndex) -> int:
    """ctypes would wrap a larger integer around."""
    value = operator.index(number)
    if not -(2**63) <= value < 2**63:
        raise OverflowError(f"{value} does not fit in 64 bits")
    return value


def numbers(values: ArrayLike, what: str, dtype: np.dtype[Any] = FLOAT64) -> NDArray[Any]:
    """`values` as an array on the host in any layout, that converts to `dtype` exactly."""
    if type(values) is not np.ndarray:
        values = plain_array(on_host(values, what), what, "fill them in, as with .filled()")
    if values.dtype is not dtype and values.size:
        if not np.can_cast(values.dtype, dtype):
            raise TypeError(f"{what} must hold numbers that convert to {dtype}, not {values.dtype}")
        if dtype == FLOAT64:
            require_exact(values, what)
    return values


def factors(values: ArrayLike, what: str) -> NDArray[Any] | DeviceArray:
    """As numbers(), but floats in a GPU's memory stay there."""
    array = None if type(values) is np.ndarray else device_array(values, what)
    if array is None:
        return numbers(values, what)
    return array if array.can_be_folded() else numbers(array.to_host(), what)


def require_shape(array: NDArray[Any] | DeviceArray, shape: tuple[int, ...], what: str) -> None:
    if array.shape != shape:
        raise ValueError(f"{what} must have the shape {shape}, not {array.shape}")


def is_packed(array: NDArray[Any], dtype: np.dtype[Any] = FLOAT64) -> bool:
    """Whether the library can read the array where it lies."""
    flags = array.flags
    return flags.c_contiguous and flags.aligned and array.dtype == dtype


def packed(array: NDArray[Any], dtype: np.dtype[Any] = FLOAT64) -> NDArray[Any]:
    return array if is_packed(array, dtype) else array.astype(dtype, order="C")


def packed_powers(powers_of_two: ArrayLike, states: int) -> NDArray[np.int64]:
    powers = packed(numbers(powers_of_two, "powers_of_two", INT64), INT64)
    require_shape(powers, (states,), "powers_of_two")
    return powers


#: The quickest way to hand a packed, writable array to the library. It keeps the array alive.
writable_pointer: Callable[[Any], Any] = (ctypes.c_char * 0).from_buffer


def pointer(array: NDArray[Any]) -> Any:
    """The same for any packed array."""
    return writable_pointer(array) if array.flags.writeable else array.ctypes


def address(array: Any) -> int:
    """Where a packed array starts. The caller keeps the array alive."""
    if array.flags.writeable:  # This way takes a quarter of the time.
        return ctypes.addressof(writable_pointer(array))
    return int(array.ctypes.data)


def borrowed(
    start: int | None, count: int, dtype: DTypeLike = FLOAT64, owner: object = None
) -> NDArray[Any]:
    """An array over the library's memory, which keeps that memory's `owner` alive."""
    if not start or not count:
        return np.empty(0, dtype)
    memory: Any = (ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(start)
    memory.owner = owner
    return np.frombuffer(memory, dtype)


def aligned_columns(matrix: NDArray[Any]) -> list[Doubles]:
    """Copies of its columns. Each starts on a cache line, so that no SIMD load takes two."""
    rows, width = matrix.shape
    # An odd number of lines keeps the columns out of each other's cache sets.
    stride = 8 * (-(-rows // 8) | 1)
    room = np.empty(width * stride + 7)
    start = -room.__array_interface__["data"][0] % 64 // 8
    columns = room[start : start + width * stride].reshape(width, stride)[:, :rows]
    step = max(_CACHED_NUMBERS // max(width, 1), 8)
    for first in range(0, rows, step):
        columns[:, first : first + step] = matrix[first : first + step].T
    return list(columns)
