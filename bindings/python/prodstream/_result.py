"""Numbers that cannot overflow or underflow, singly and in arrays. The library does the sums."""

from __future__ import annotations

import dataclasses
import decimal
import functools
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NoReturn, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._arrays.host import Doubles, address, numbers, packed

RECORD = np.dtype([("mantissa", "f8"), ("exponent", "i8"), ("log_abs", "f8")])
_LESS, _EQUAL, _GREATER = -1, 0, 1


def to_c(value: Result | float) -> Any:
    if isinstance(value, Result):
        return c.CResult(value.mantissa, value.exponent, value.log_abs)
    if not isinstance(value, Real):
        raise TypeError(f"a Result goes with a Result or a real number, not {type(value).__name__}")
    return c.result_from_double(float(value))


def from_c(value: Any) -> Result:
    return Result(value.mantissa, value.exponent, value.log_abs)


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """The number mantissa * 2**exponent. Its operations round once, and never leave its range.

    Make one with from_double() or from_log().
    """

    mantissa: float
    exponent: int
    log_abs: float

    @staticmethod
    def from_double(value: float) -> Result:
        return from_c(to_c(value))

    @staticmethod
    def from_log(log: float) -> Result:
        """e**log."""
        return from_c(c.result_from_log(float(log)))

    def to_double(self) -> float:
        """The nearest float, which is 0 or inf outside a float's range."""
        return float(c.result_to_double(to_c(self)))

    def to_string(self) -> str:
        """17 digits and any decimal exponent, such as "8.6844275850000000e-450"."""
        return c.from_c_text(c.result_to_string(to_c(self)).text)

    __float__ = to_double
    __str__ = to_string

    def __format__(self, style: str) -> str:
        """As a float's, such as ".3e", at any exponent."""
        return format(decimal.Decimal(self.to_string()), style) if style else self.to_string()

    def __bool__(self) -> bool:
        return self != 0

    def __neg__(self) -> Result:
        return from_c(c.result_negate(to_c(self)))

    def __add__(self, other: Result | float) -> Result:
        return from_c(c.result_add(to_c(self), to_c(other)))

    def __sub__(self, other: Result | float) -> Result:
        return from_c(c.result_subtract(to_c(self), to_c(other)))

    def __mul__(self, other: Result | float) -> Result:
        return from_c(c.result_multiply(to_c(self), to_c(other)))

    def __truediv__(self, other: Result | float) -> Result:
        return from_c(c.result_divide(to_c(self), to_c(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: float) -> Result:
        return Result.from_double(other) - self

    def __rtruediv__(self, other: float) -> Result:
        return Result.from_double(other) / self

    def _order(self, other: Any) -> int:
        return int(c.result_compare(to_c(self), to_c(other)))

    def __eq__(self, other: object) -> bool:
        return self._order(other) == _EQUAL if isinstance(other, Result | Real) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.to_double())

    def __lt__(self, other: Result | float) -> bool:
        return self._order(other) == _LESS

    def __le__(self, other: Result | float) -> bool:
        return self._order(other) in (_LESS, _EQUAL)

    def __gt__(self, other: Result | float) -> bool:
        return self._order(other) == _GREATER

    def __ge__(self, other: Result | float) -> bool:
        return self._order(other) in (_GREATER, _EQUAL)


class Results:
    """One result a state, in a single NumPy array of records. An index gives a Result."""

    #: The state of the first result. It is 0 unless Stream.sync() gave them.
    first_state = 0

    def __init__(self, records: NDArray[np.void]) -> None:
        if records.dtype is not RECORD or records.ndim != 1 or not records.flags.carray:
            if records.dtype != RECORD or records.ndim != 1:
                raise TypeError(f"Results takes a one-dimensional array of {RECORD}")
            records = packed(records, RECORD)
        self._records: NDArray[Any] = records

    @functools.cached_property
    def outputs(self) -> dict[str, Results]:
        """Each output's results by its name, if the stream or round has named outputs."""
        return {}

    @staticmethod
    def from_double(values: ArrayLike) -> Results:
        doubles = packed(numbers(values, "values"))
        results = Results(np.empty(doubles.shape, RECORD))
        c.array_from_double(address(doubles), len(results), address(results.records))
        return results

    @property
    def records(self) -> NDArray[np.void]:
        return self._records

    @property
    def mantissa(self) -> Doubles:
        return self._records["mantissa"]

    @property
    def exponent(self) -> NDArray[np.int64]:
        return self._records["exponent"]

    @property
    def log_abs(self) -> Doubles:
        return self._records["log_abs"]

    def to_double(self) -> Doubles:
        """The nearest floats, which are 0 or inf outside a float's range."""
        values = np.empty(len(self))
        c.array_to_double(address(self._records), len(self), address(values))
        return values

    def argmax(self) -> int:
        """The first of the largest results, NaN skipped; -1 if there is none."""
        return int(c.array_argmax(address(self._records), len(self)))

    def __truediv__(self, divisor: Result | float) -> Results:
        quotients = np.empty_like(self._records)
        c.array_divide(address(self._records), len(self), to_c(divisor), address(quotients))
        return Results(quotients)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Result: ...
    @overload
    def __getitem__(self, index: slice | NDArray[Any]) -> Results: ...
    def __getitem__(self, index: Any) -> Result | Results:
        chosen = self._records[index]
        return Results(chosen) if chosen.ndim else Result(*chosen.item())

    def __iter__(self) -> Iterator[Result]:
        return (Result(*record.item()) for record in self._records)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        # NumPy would sort the records by their mantissas.
        raise TypeError("give NumPy the results' .log_abs, .to_double() or .records")

    def __repr__(self) -> str:
        return f"<Results of {len(self)} states, log_abs={self.log_abs}>"


def by_outputs(names: Sequence[str], records: NDArray[np.void]) -> Results:
    """The first output's results, from the records of one output after another."""
    if not names:
        return Results(records)
    parts = records.reshape(len(names), -1)
    results = Results(parts[0])
    results.outputs = dict(zip(names, map(Results, parts), strict=True))
    return results
