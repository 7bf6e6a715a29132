"""The data as a formula sees it: columns of doubles, and a stand-in for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays.device import on_host
from .._arrays.host import Doubles, aligned_columns, numbers, packed
from .._formula.graph import Graph, RecordingError, refuse
from .._formula.symbol import Symbol, record
from .inputs import Arrays

_MATRIX_USES = "a formula reads a matrix as X @ beta, or one column of it as X[:, 0]"


class FormulaData:
    def __init__(self, arrays: Arrays, as_dict: bool, takes_matrices: bool = False) -> None:
        self.columns: dict[Any, Any] = {}  #: A matrix's are named by (name, index).
        self.constants: Arrays = {}
        self._as_dict = as_dict
        self.matrices: dict[Any, int] = {}  #: Their widths.
        self._copies: dict[Any, Doubles] = {}
        self._truths: set[Any] = set()
        self._unreadable: dict[Any, str] = {}
        for name, array in arrays.items():
            self._take(name, on_host(array, "data"), 2 if takes_matrices else 1)
        if arrays and not self.columns:
            raise RecordingError(next(iter(self._unreadable.values()), "the data has no rows"))

    def _take(self, name: Any, array: Any, most_axes: int) -> None:
        what = f"data[{name!r}]" if self._as_dict else "data"
        try:
            if array.ndim > most_axes:
                raise ValueError(
                    f"{what} has the shape {array.shape}, but a formula reads one number a row "
                    "from each array. Give each of its columns a name in a dict"
                )
            doubles = numbers(array, what)
        except (TypeError, ValueError) as error:
            self._unreadable[name] = str(error)
            return
        if array.ndim == 0:
            self.constants[name] = array
        elif array.ndim == 1:
            self.columns[name] = packed(doubles)
        else:
            self.matrices[name] = array.shape[1]
            self._copies |= {(name, at): each for at, each in enumerate(aligned_columns(doubles))}
            self.columns |= self._copies
        if array.dtype == bool:
            self._truths.add(name)

    def own_copy(self, name: Any) -> Doubles:
        """A column that the caller's later changes to the data do not reach."""
        if name in self._copies:
            return self._copies[name]
        return aligned_columns(self.columns[name][:, None])[0]

    def stand_in(self, graph: Graph, names: Sequence[Any]) -> Any:
        """The formula's first argument. The library has the columns in the order of `names`."""
        columns = _Columns(self.constants)
        columns.unreadable = self._unreadable
        for index, name in enumerate(names):
            columns[name] = Symbol(
                graph, graph.add("column", (), index), True, name in self._truths
            )
        for name, width in self.matrices.items():
            columns[name] = _Matrix([columns.pop((name, index)) for index in range(width)])
        return columns if self._as_dict else next(iter(columns.values()), None)


class _Columns(dict[Any, Any]):
    """A column that a formula cannot read is refused only if it is read."""

    unreadable: dict[Any, str]

    def __getitem__(self, name: Any) -> Any:
        """As in a frame, a list of names gives a matrix."""
        if isinstance(name, list):
            return _Matrix([self[each] for each in name])
        return super().__getitem__(name)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the data has no column {name!r}, only {list(self)}")
        return self[name]

    def __missing__(self, name: Any) -> Any:
        refuse(self.unreadable.get(name) or f"the data has no column {name!r}, only {list(self)}")


class _Matrix:
    """Several numbers a row."""

    def __init__(self, columns: list[Symbol]) -> None:
        self._columns = columns

    def __matmul__(self, vector: Any) -> Symbol:
        if not isinstance(vector, np.ndarray | list | tuple) or len(vector) != len(self._columns):
            refuse(f"this matrix multiplies a vector of {len(self._columns)} numbers")
        total: Symbol = self._columns[0] * vector[0]
        for column, coefficient in zip(self._columns[1:], vector[1:], strict=True):
            total = record("fma", coefficient, column, total)
        return total

    dot = __matmul__

    def __array_function__(self, function: Any, _types: Any, values: Any, _options: Any) -> Symbol:
        if function is not np.dot or values[0] is not self:
            refuse(_MATRIX_USES)
        product: Symbol = self @ values[1]
        return product

    def __getitem__(self, index: Any) -> Symbol:
        match index:
            case (rows, int() | np.integer() as column) if rows in (slice(None), ...):
                return self._columns[column]
        refuse(_MATRIX_USES)
