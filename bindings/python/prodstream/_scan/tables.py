"""Stored results in xarray and pandas, under the names that an HDF5 file gives them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._options import Op
from .._result import Results

MOST_DIMENSIONS = 32  # NumPy's limit.

Columns = dict[str, NDArray[Any]]


def result_columns(results: Results, op: Op, prefix: str = "") -> Columns:
    if op == Op.sum:
        return {prefix + "value": results.to_double()}
    return {
        prefix + field: getattr(results, field) for field in ("mantissa", "exponent", "log_abs")
    }


def _renamed(parameters: dict[str, Any], columns: dict[str, Any]) -> dict[str, Any]:
    """A parameter with the name of another column gets `_` added."""
    renamed: dict[str, Any] = {}
    for given, values in parameters.items():
        name = given
        while name in ("state", *columns, *renamed) or (name != given and name in parameters):
            name += "_"
        renamed[name] = values
    return renamed


def data_frame(columns: Columns, parameters: Columns, states: int) -> Any:
    import pandas

    index = pandas.RangeIndex(states, name="state")
    return pandas.DataFrame(_renamed(parameters, columns) | columns, index)


def dataset_of_states(columns: Columns, parameters: Columns, states: int) -> Any:
    import xarray

    coordinates = {name: ("state", each) for name, each in _renamed(parameters, columns).items()}
    variables = {name: ("state", values) for name, values in columns.items()}
    return xarray.Dataset(variables, coordinates | {"state": np.arange(states)})


def dataset_of_grid(columns: Columns, axes: Columns) -> Any:
    """States that are not stored yet are NaN, or 0 among integers."""
    import xarray

    coordinates = _renamed(axes, columns)
    shape = tuple(map(len, axes.values()))
    variables = {}
    for name, values in columns.items():
        whole = np.full(shape, np.nan if values.dtype.kind == "f" else 0, values.dtype)
        whole.reshape(-1)[: len(values)] = values
        variables[name] = (list(coordinates), whole)
    return xarray.Dataset(variables, coordinates)
