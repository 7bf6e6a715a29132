"""A stored stream, and what is usually asked of it."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.host import Doubles
from .._library import Error
from .._options import Op
from .._result import Result, Results
from . import tables

# A table of states gives a cell to each combination of the values in it.
_MOST_TABLE_CELLS = 10**8


@dataclasses.dataclass(frozen=True)
class Best:
    state: int
    result: Result
    parameters: dict[str, float]


class StoredOutput(Results):
    """The results of one named output."""

    def __init__(self, records: NDArray[np.void], op: Op) -> None:
        super().__init__(records)
        self.op = op

    @property
    def value(self) -> Doubles:
        """The results as floats. That suits sums; a product may come out as 0 or inf."""
        return self.to_double()


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Scan:
    """One stream of a results file. Its arrays hold one element for each stored state."""

    name: str
    op: Op
    states: int | None  #: How many it has when complete; None until an open-ended one is closed.
    results: Results  #: Those of the first output.
    parameters: dict[str, Doubles]
    axes: dict[str, Doubles]  #: Each parameter's values, in the grid's order; empty if no grid.
    attributes: dict[str, Any]  #: How it was run: the model, the key, the workers and so on.
    #: Empty unless the outputs have names.
    outputs: dict[str, StoredOutput] = dataclasses.field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        whole = "" if self.states is None else f" of {self.states}"
        outputs = f", outputs {list(self.outputs)}" if self.outputs else ""
        return (
            f"<Scan {self.name!r}: {self.op}, {len(self)}{whole} states, "
            f"parameters {list(self.parameters)}{outputs}>"
        )

    @property
    def complete(self) -> bool:
        return len(self) == self.states

    @property
    def mantissa(self) -> Doubles:
        return self.results.mantissa

    @property
    def exponent(self) -> NDArray[np.int64]:
        return self.results.exponent

    @property
    def log_abs(self) -> Doubles:
        return self.results.log_abs

    @property
    def value(self) -> Doubles:
        """The results as floats. That suits sums; a product may come out as 0 or inf."""
        return self.results.to_double()

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid's, or else (states,)."""
        return tuple(map(len, self.axes.values())) or (self.states or len(self),)

    def grid(self, values: Doubles | None = None) -> Doubles:
        """`values`, by default log_abs or a sum's value, in the grid's shape.

        States that are not stored yet are NaN.
        """
        if values is None:
            values = self.value if self.op == Op.sum else self.log_abs
        if np.shape(values) != (len(self),):
            raise ValueError(f"values must have the shape ({len(self)},), not {np.shape(values)}")
        whole = np.full(math.prod(self.shape), np.nan)
        whole[: len(self)] = values
        return whole.reshape(self.shape)

    def to_xarray(self) -> Any:
        """An xarray.Dataset, whose dimensions are a grid's axes, or else the states."""
        if 0 < len(self.axes) <= tables.MOST_DIMENSIONS:
            dataset = tables.dataset_of_grid(self._columns(), self.axes)
        else:
            dataset = tables.dataset_of_states(self._columns(), self.parameters, len(self))
        about = {"name": self.name, "op": str(self.op), "complete": int(self.complete)}
        return dataset.assign_attrs(about | self.attributes)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame with a row for each stored state: its parameters, and its results."""
        return tables.data_frame(self._columns(), self.parameters, len(self))

    @functools.cached_property
    def best(self) -> Best:
        """The first state with the largest result, NaN states skipped."""
        state = self.results.argmax()
        if state < 0:
            raise Error(f"stream {self.name!r} has no best state: none is stored, or all are NaN")
        parameters = {name: float(values[state]) for name, values in self.parameters.items()}
        return Best(state, self.results[state], parameters)

    def weights(self) -> Doubles:
        """Each stored state's share of the sum over states. A NaN state has none.

        On a logarithmic axis a state counts by the width of its cell. So the spacing of a grid
        implies no prior.
        """
        if self._logarithmic_axes():
            masses = np.exp(self._log_masses())
        else:
            masses = np.nan_to_num(self._ratios().to_double(), copy=False)
        masses /= masses.sum()
        return masses

    def values_of(self, name: str) -> Doubles:
        """A parameter's axis or, in a table of states, its distinct values in rising order."""
        if name not in self.parameters:
            known = ", ".join(self.parameters) or "none"
            raise Error(f"stream {self.name!r} has no parameter {name!r}; it has {known}")
        return self.axes[name] if self.axes else np.unique(self.parameters[name])

    def marginal(self, *names: str) -> Doubles:
        """The weights, summed over the other parameters: one axis for each name's values_of()."""
        cells, shape = self._cells(names)
        sums = np.bincount(cells, self.weights(), math.prod(shape))
        return np.asarray(sums, np.float64).reshape(shape)

    def log_marginal(self, *names: str) -> Doubles:
        """The logarithm of marginal(), which stays right in tails where that is 0."""
        cells, shape = self._cells(names)
        logs = self._log_masses()
        counted = logs > -np.inf
        cells, logs = cells[counted], logs[counted]
        peaks = _largest(cells, logs, math.prod(shape))
        sums = np.bincount(cells, np.exp(logs - peaks[cells]), len(peaks))
        with np.errstate(divide="ignore"):
            result = np.where(sums > 0, peaks, 0) + np.log(sums) - np.log(np.exp(logs).sum())
        return np.asarray(result, np.float64).reshape(shape)

    def profile(self, *names: str) -> Doubles:
        """The largest log_abs, or value of a sum, over the other parameters; NaN if none."""
        cells, shape = self._cells(names)
        values = self.value if self.op == Op.sum else self.log_abs
        return _largest(cells, values, math.prod(shape)).reshape(shape)

    def _columns(self) -> tables.Columns:
        columns = tables.result_columns(self.results, self.op)
        for name, output in self.outputs.items():
            columns |= tables.result_columns(output, output.op, f"{name}_")
        return columns

    def _ratios(self) -> Results:
        """The results over the best one, which brings those that matter into a float's range."""
        best = self.best.result
        negative = np.signbit(self.mantissa) & (self.log_abs > -np.inf)
        if negative.any():
            obstacle = f"state {negative.argmax()} is negative"
        elif best.log_abs == np.inf:
            obstacle = f"state {self.best.state} is infinite"
        elif best.log_abs == -np.inf:
            obstacle = "all its states are 0 or NaN"
        else:
            return self.results / best
        raise Error(f"stream {self.name!r} has no weights: {obstacle}")

    def _logarithmic_axes(self) -> list[str]:
        return [name for name, axis in self.axes.items() if has_even_ratios(axis)]

    def _log_masses(self) -> Doubles:
        """ln of each result times its cell's size, less the largest. It is -inf for NaN."""
        logs = np.fmax(self._ratios().log_abs, -np.inf)
        for name in self._logarithmic_axes():
            logs += np.log(np.abs(self.parameters[name]))
        logs -= logs.max()
        return logs

    def _cells(self, names: tuple[str, ...]) -> tuple[NDArray[np.intp], tuple[int, ...]]:
        """Each state's flat index in the array over these parameters, and that array's shape."""
        if not names or len(set(names)) < len(names):
            raise ValueError("name one parameter or more, each once")
        axes = [self.values_of(name) for name in names]
        shape = tuple(map(len, axes))
        if not self.axes and math.prod(shape) > max(_MOST_TABLE_CELLS, len(self)):
            raise Error(f"the values of {names} span {shape} cells; bin weights() instead")
        cells = np.zeros(len(self), np.intp)
        for name, axis in zip(names, axes, strict=True):
            cells *= len(axis)
            if self.axes:
                period = math.prod(self.shape[list(self.axes).index(name) + 1 :])
                cells += np.arange(len(self)) // period % len(axis)
            else:
                cells += np.searchsorted(axis, self.parameters[name])
        return cells, shape


def has_even_ratios(values: Doubles) -> bool:
    """Whether these sorted values lie nearer to a logarithmic axis than to an even one."""
    if len(values) < 3 or not (values.min() > 0 or values.max() < 0):
        return False
    low, middle, high = np.abs(values[[0, len(values) // 2, -1]])
    share = (len(values) // 2) / (len(values) - 1)
    even, geometric = low + share * (high - low), low ** (1 - share) * high**share
    return bool(abs(middle - geometric) + 1e-12 * middle < abs(middle - even))


def _largest(cells: NDArray[np.intp], values: Doubles, count: int) -> Doubles:
    peaks = np.full(count, np.nan)
    np.fmax.at(peaks, cells, values)
    return peaks
