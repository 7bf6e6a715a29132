"""Turns the data, states and grid that a program gives into what the model driver takes."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from ctypes import CFUNCTYPE, c_char_p, c_int, c_int64, c_void_p
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.containers import (
    column_names,
    gaps_in,
    has_rows,
    kept_rows,
    plain_array,
    require_exact,
    require_same_labels,
)
from .._arrays.device import on_host
from .._arrays.dlpack import gpu_of
from .._arrays.host import FLOAT64, numbers, packed
from .._library import c_text, c_texts, check, declare, from_c_text
from .structs import CList, CNamedBytes

Arrays = dict[str, NDArray[Any]]
GridAxis = float | tuple[float, float, int] | tuple[float, float, int, str] | NDArray[Any]

_NameCallback = CFUNCTYPE(None, c_char_p)
_given_names = declare("python_given_names", c_int, c_void_p, c_int64, _NameCallback)


def data_arrays(
    table: Any, chosen: Sequence[Any] | None, drop_gaps: bool
) -> tuple[Arrays, str | None]:
    """The `chosen` columns of a table, or else one array. With them comes a report of the gaps."""
    columns = {"data": table} if chosen is None else _columns(table, chosen, "data")
    if not columns:
        raise ValueError("data has no arrays")
    report = None
    if drop_gaps:
        columns, report = _without_gaps(columns)
    described = {name: "data" if chosen is None else f"data[{name!r}]" for name in columns}
    cure = "fill them in, say drop_gaps=True, or leave the column out with columns="
    return {name: _read_only(columns[name], described[name], cure) for name in columns}, report


def _columns(table: Any, chosen: Sequence[Any], what: str) -> dict[Any, Any]:
    counts = Counter(column_names(table))
    for name in chosen:
        if counts[name] > 1:
            raise ValueError(f"{what} has {counts[name]} columns named {name!r}; rename them")
    columns = {name: table[name] for name in chosen}
    require_same_labels({f"{what}[{name!r}]": values for name, values in columns.items()})
    return columns


def _without_gaps(columns: dict[Any, Any]) -> tuple[dict[Any, Any], str | None]:
    if any(gpu_of(values) is not None for values in columns.values()):
        raise TypeError("drop_gaps does not read arrays in a GPU; drop their rows yourself")
    gaps = {name: gaps_in(values) for name, values in columns.items() if has_rows(values)}
    counts = ", ".join(f"{rows.sum()} in {name!r}" for name, rows in gaps.items() if rows.any())
    if not counts or len({len(rows) for rows in gaps.values()}) > 1:  # The driver refuses those.
        return columns, None
    kept = ~np.any(list(gaps.values()), axis=0)
    if not kept.any():
        raise ValueError(f"every row of the data has a gap: {counts}")
    report = f"data: dropped {(~kept).sum()} of {len(kept)} rows for their gaps: {counts}"
    return columns | {name: kept_rows(columns[name], kept) for name in gaps}, report


def _read_only(values: Any, what: str, cure_for_gaps: str) -> Any:
    """`values` as an array of any type, whose bytes are its contents, or as it lies in its GPU."""
    if gpu_of(values) is not None:
        return values
    array = np.asarray(plain_array(values, what, cure_for_gaps), order="C").view()
    array.flags.writeable = False
    return array


def state_arrays(states: Any) -> Arrays:
    names = column_names(states)
    if not names:
        raise TypeError("states must map each parameter's name to its values, or be a file's name")
    arrays = {}
    for name, values in _columns(states, names, "states").items():
        array = numbers(values, f"states[{name!r}]")
        if array.ndim > 1 and array.size != len(array):
            raise ValueError(f"states[{name!r}] must have one value a state; try .ravel()")
        arrays[name] = packed(array.ravel() if array.ndim else array)
    return arrays


def given_names(words: Sequence[str]) -> list[str]:
    """The parameters that a command line has values for. A mistake in it raises an Error."""
    names: list[str] = []
    found = _NameCallback(lambda name: names.append(from_c_text(name)))
    check(_given_names(c_texts(words[1:], "argv"), len(words[1:]), found))
    return names


def host_copies(data: Arrays) -> Arrays:
    """The ranks compare their data, and so does a resume, by its bytes on the host."""
    return {name: np.asarray(on_host(array, "data"), order="C") for name, array in data.items()}


def described(arrays: Arrays) -> CList:
    """The caller keeps the arrays alive."""
    items = [
        CNamedBytes(
            c_text(str(name)),
            b""
            if array.dtype == FLOAT64 and array.ndim == 1
            else f"{array.dtype}{array.shape}".encode(),
            len(array) if array.ndim else -1,
            array.ctypes.data,
            array.nbytes,
        )
        for name, array in arrays.items()
    ]
    return CList.of(CNamedBytes, items)


def grid_words(grid: Mapping[str, GridAxis]) -> list[str]:
    return [f"--grid={name}={_axis_text(name, axis)}" for name, axis in grid.items()]


def _axis_text(name: str, axis: GridAxis) -> str:
    what = f"grid[{name!r}]"
    if isinstance(axis, tuple) and len(axis) in (3, 4):
        low, high, count, *scale = axis
        ends = [_number_text(low, what), _number_text(high, what)]
        if not scale and isinstance(low, Integral) and isinstance(high, Integral):
            _require_exact_steps(int(low), int(high), operator.index(count), what)
        return ":".join([*ends, str(operator.index(count)), *scale])
    if isinstance(axis, np.ndarray) and axis.ndim == 1 and len(axis) > 0:
        points = numbers(axis, what)
        low, high, count = float(points[0]), float(points[-1]), len(points)
        leeway = min(1e-12 * abs(high - low), 0.25 if points.dtype.kind in "iu" else np.inf)
        if np.abs(points - np.linspace(low, high, count)).max() <= leeway:
            return _axis_text(name, (low, high, count))
        if low * high > 0 and np.allclose(points, np.geomspace(low, high, count), 1e-12, 0):
            return _axis_text(name, (low, high, count, "log"))
    elif not has_rows(axis):
        return _number_text(axis, what)
    raise ValueError(
        f"{what} must be a number, (low, high, count), (low, high, count, 'log'), or an "
        "array with even steps or ratios; give other points with states="
    )


def _number_text(number: Any, what: str) -> str:
    if not isinstance(number, str | Decimal | Fraction):
        number = numbers(number, what).item()
    return repr(float(number))


def _require_exact_steps(low: int, high: int, count: int, what: str) -> None:
    """Doubles lie furthest apart at an end, so the points next to the ends settle it."""
    if count > 2 and (high - low) % (count - 1) == 0:
        step = (high - low) // (count - 1)
        require_exact(low + step, what)
        require_exact(high - step, what)
