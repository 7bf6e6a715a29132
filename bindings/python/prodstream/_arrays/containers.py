"""Reads the containers of other libraries, whose units, gaps and labels NumPy would drop.

They are known by their attributes, so none of those libraries is imported.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TEXT = (str, bytes)
_INTEGERS = (int, np.integer)
_SCALARS = (*_TEXT, int, float, complex, np.number, np.bool_)


class MissingValuesError(TypeError, ValueError):
    """A gap such as None is both of the wrong type and no valid value."""


def _missing(what: str, cure: str) -> MissingValuesError:
    return MissingValuesError(f"{what} has missing values; {cure}")


def _attribute(values: Any, name: str) -> Any:
    """None also where the name is only that of a column or a label, as pandas and xarray allow."""
    declared = hasattr(type(values), name) or name in getattr(values, "__dict__", ())
    return getattr(values, name, None) if declared else None


def column_names(table: Any) -> list[Any] | None:
    """Those of a mapping, a data frame, an HDF5 group or a structured array; else None."""
    if (dtype := _attribute(table, "dtype")) is not None:
        names = getattr(dtype, "names", None)
    elif (keys := _attribute(table, "keys")) is not None:
        names = keys()
    else:
        names = _attribute(table, "column_names") or _attribute(table, "columns")
    return None if names is None else list(names)


def labels_in(values: Any) -> list[Any] | None:
    """The same, or the index of a pandas Series."""
    return list(values.keys()) if hasattr(values, "iloc") else column_names(values)


def plain_array(values: Any, what: str, cure_for_gaps: str) -> NDArray[Any]:
    """`values` as an array that holds no objects. It raises where that would lose or change any."""
    if isinstance(values, float) or (type(values) is int and abs(values) <= 2**53):
        return np.asarray(values)
    parts = _parts_of(values)
    if parts is None:
        if type(values) is not np.ndarray:
            _require_no_unit(values, what)
            if np.ma.is_masked(values):
                raise ValueError(f"{what} has masked elements; {cure_for_gaps}")
        array = np.asarray(values)
        nulls = np.isnat(array) if array.dtype.kind in "mM" else _nulls_in(values)
        if nulls is not False and nulls.any():
            raise _missing(what, cure_for_gaps)
        if not array.dtype.hasobject:
            return array
        if array.ndim:
            # A null inside a list of polars or Arrow would reach NumPy as a NaN.
            listed = _attribute(values, "to_pylist") or _attribute(values, "to_list")
            return _joined((listed or array.tolist)(), what, cure_for_gaps)
        if isinstance(array.item(), _SCALARS):
            return _joined([array.item()], what, cure_for_gaps).reshape(())
        if array.item() is None or type(array.item()).__name__ in ("NAType", "NaTType"):
            raise _missing(what, cure_for_gaps)
        raise TypeError(f"{what} must hold numbers or text, not {type(array.item()).__name__}")
    joined = _joined(parts, what, cure_for_gaps)
    return joined if parts is values else joined.swapaxes(0, 1)


def _parts_of(values: Any) -> Sequence[Any] | None:
    """The items of a list, or the columns of a frame, which may each have a type of their own."""
    if isinstance(values, list | tuple):
        return values
    if isinstance(values, np.ndarray) or _attribute(values, "columns") is None:
        return None
    if not hasattr(values, "iloc"):
        return [values[name] for name in column_names(values) or ()] or None
    types = set(values.dtypes)
    if len(types) <= 1 and all(isinstance(each, np.dtype) for each in types):
        return None
    return [column for _, column in values.items()]


def _joined(parts: Sequence[Any], what: str, cure_for_gaps: str) -> NDArray[Any]:
    """One array of all the parts. NumPy would turn them into text or doubles as it sees fit."""
    types = set(map(type, parts))
    if types <= {float} or types == {str}:
        return np.array(parts)
    if not all(issubclass(each, _SCALARS) for each in types):
        parts = [plain_array(part, what, cure_for_gaps) for part in parts]
        types = {part.dtype.type for part in parts}
        if len({part.shape for part in parts}) > 1:
            raise ValueError(f"the rows of {what} differ in length")
    if len({issubclass(each, _TEXT) for each in types}) > 1:
        if any(map(_has_gap, parts)):
            raise _missing(what, cure_for_gaps)
        text = next(each for each in map(np.ravel, parts) if each.dtype.kind in "SU")
        raise TypeError(f"{what} mixes numbers with text, such as {text[0].item()!r}")
    array = np.array(parts)
    if array.dtype.kind in "fcO" and any(issubclass(each, _INTEGERS) for each in types):
        for part in parts:
            if not isinstance(part, float):
                require_exact(part, what)
    return array.astype(np.float64) if array.dtype.hasobject else array


def require_exact(values: Any, what: str) -> None:
    """Raises ValueError for an integer, alone or in an array, that no double holds."""
    if isinstance(values, _INTEGERS):
        whole = int(values)
        if whole.bit_length() > 1023 or float(whole) != whole:
            raise ValueError(
                f"no double holds the integer {whole} in {what}. Subtract an offset, split "
                "it in two, or convert it to float if it may be rounded"
            )
    elif isinstance(values, np.ndarray) and values.dtype.kind in "iu" and values.itemsize == 8:
        if values.size == 1:
            require_exact(values.item(), what)
        elif values.size and max(-int(values.min()), int(values.max())) > 2**53:
            sizes = np.abs(values).astype(np.uint64)
            odd_parts = sizes // np.maximum(sizes & -sizes, np.uint64(1))
            require_exact(values.flat[int(np.argmax(odd_parts))], what)


def _require_no_unit(values: Any, what: str) -> None:
    dtype = _attribute(values, "dtype")
    if getattr(dtype, "kind", None) in ("m", "M"):  # The array's type keeps a unit of time.
        return
    inner = _attribute(values, "data") if hasattr(values, "dims") else dtype
    for holder in (values, None if isinstance(inner, np.dtype) else inner):
        for name in ("unit", "units") if holder is not None else ():
            unit = _attribute(holder, name)
            if unit is not None and str(unit) not in ("", "dimensionless"):
                raise TypeError(
                    f"{what} has the unit {unit}, which would be lost; give plain numbers in the "
                    "unit that you mean, as from .to_value(unit) or .m_as(unit)"
                )


def _nulls_in(values: Any) -> Any:
    """Which elements pandas, polars or Arrow hold as missing, where they are more than a NaN."""
    if isinstance(values, np.ndarray):
        return False
    if (is_null := _attribute(values, "is_null")) is not None:
        return np.asarray(is_null())
    if hasattr(values, "isna") and not isinstance(getattr(values, "dtype", None), np.dtype | None):
        return np.asarray(values.isna())
    return False


def has_rows(values: Any) -> bool:
    """Whether it is more than a single value. NumPy would copy a container to tell."""
    if not hasattr(values, "__array__"):
        return isinstance(values, Sequence) and not isinstance(values, _TEXT)
    return len(values.shape) > 0 if hasattr(values, "shape") else hasattr(values, "__len__")


def _has_gap(item: Any) -> bool:
    if has_rows(item):
        return bool(gaps_in(item).any())
    equal = item == item  # pandas' NA and NumPy's masked constant answer neither yes nor no.
    return item is None or not (equal is True or equal is np.True_)


def gaps_in(values: Any) -> NDArray[np.bool_]:
    """For each row, whether any of its elements is NaN, masked or missing."""
    parts = _parts_of(values)
    if isinstance(values, list | tuple):
        return np.array([_has_gap(item) for item in values], np.bool_)
    if parts is not None:
        return np.asarray(np.any([gaps_in(column) for column in parts], axis=0))
    array = np.asarray(values)
    gaps = gaps_in(array.tolist()) if array.dtype.hasobject else array != array
    rows = np.zeros(len(array), bool)
    for each in map(np.asarray, (gaps, np.ma.getmask(values), _nulls_in(values))):
        rows |= each.any(axis=tuple(range(1, each.ndim)))
    return rows


def kept_rows(values: Any, kept: NDArray[np.bool_]) -> Any:
    """They are taken in the container itself, since NumPy turns integers with gaps into doubles."""
    if isinstance(values, Sequence):
        return [item for item, keep in zip(values, kept, strict=True) if keep]
    if hasattr(values, "filter") and not hasattr(values, "isna"):
        return values.filter(kept)
    return values[kept] if hasattr(values, "shape") else np.asarray(values)[kept]


def require_same_labels(arrays: Mapping[str, Any], axis: int = 0) -> None:
    """pandas and xarray pair elements by their labels, where arrays pair them by position."""
    first = None
    for what, values in arrays.items():
        labels = None if type(values) is np.ndarray else _labels_of(values, axis)
        if labels is None:
            continue
        first = first or (what, labels)
        if len(labels) == len(first[1]) and not labels.equals(first[1]):
            raise ValueError(
                f"{first[0]} and {what} have different indexes. Align them, or use .to_numpy() to "
                "pair their elements by position"
            )


def _labels_of(values: Any, axis: int) -> Any:
    if hasattr(values, "iloc"):
        return values.axes[axis]
    if hasattr(values, "indexes") and getattr(values, "dims", None):
        return values.indexes.get(values.dims[axis])
    return None
