"""One recorded density with its data: all that the library needs, in a form that pickles."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays.containers import column_names, require_same_labels
from .._arrays.host import Doubles, numbers
from .._formula.graph import Addition, Graph, RecordingError
from .._formula.symbol import Symbol, Symbols, output_nodes, symbol_of
from .._model import arguments
from .._model.formula_data import FormulaData
from .._model.inputs import data_arrays
from .._options import Op
from .layout import Layout

if TYPE_CHECKING:
    from .._job.job import Job

#: The names that counts and weights have among the columns.
COUNTS, WEIGHTS = "counts=", "weights="


@dataclasses.dataclass(frozen=True)
class Reading:
    """How data is read. A toy's data is read as the likelihood's own was."""

    columns: Sequence[str] | None
    drop_gaps: bool

    def read(self, data: Any, shares: Mapping[str, Any]) -> tuple[FormulaData, str | None]:
        """`shares` are the counts and weights. With the data comes a report of its gaps."""
        names = column_names(data)
        if names is None and self.columns is not None:
            raise TypeError("columns= chooses from a dict or a frame, but the data is one array")
        if names is not None and not shares:
            arrays, report = data_arrays(data, self.columns or names, self.drop_gaps)
        else:
            # Counts and weights may be named columns.
            shares = {
                n: data[each] if isinstance(each, str) and names else each
                for n, each in shares.items()
            }
            own = {"data": data} if names is None else {n: data[n] for n in self.columns or names}
            table = {**own, **shares}
            require_same_labels(table)
            arrays, report = data_arrays(table, list(table), self.drop_gaps)
        for name in shares:
            if numbers(arrays[name], name).ndim != 1:
                raise ValueError(f"{name} must have one number for each row")
        return FormulaData(arrays, names is not None, takes_matrices=True), report


@dataclasses.dataclass(frozen=True)
class Density:
    additions: list[Addition]
    op: Op
    factor: int | None
    prior: int | None
    layout: Layout
    columns: list[Any]  #: The names of those that it reads, in the order of their numbers.

    def graph(self) -> Graph:
        graph = Graph()
        for addition in self.additions:
            graph.add(*addition)
        graph.add_output("", self.op, self.factor, self.prior)
        return graph


@dataclasses.dataclass(frozen=True)
class Term:
    density: Density
    ranges: Doubles
    columns: dict[Any, Doubles]  #: Its own copies.
    matrices: dict[Any, int]  #: The widths of those in the data.
    reading: Reading
    device: str
    threads: int
    job: "Job | None"


def record_density(
    function: Callable[..., Any],
    prior: Callable[..., Any] | None,
    op: Op,
    data: FormulaData | None,
    start: Mapping[str, Any],
) -> Density:
    match = arguments.match(function, prior, list(start), has_data=data is not None)
    lengths = {}
    for name in match.names:
        if name not in start:
            is_column = data is not None and name in (*data.columns, *data.matrices)
            hint = f". A column is read from the first argument, as data[{name!r}]"
            raise ValueError(f"start has no value for the parameter {name!r}" + hint * is_column)
        value = numbers(start[name], f"start[{name!r}]")
        if value.ndim > 1:
            raise ValueError(f"start[{name!r}] must be a number or a vector")
        lengths[name] = len(value) if value.ndim else None
    layout, graph = Layout(lengths), Graph()
    with graph.recording():
        point = np.empty(len(layout.names), object)
        for index in range(len(point)):
            point[index] = Symbol(graph, graph.add("parameter", (), index))
        parameters = layout.by_name(point.view(Symbols)).values()
        names = [name for name in data.columns if name not in (COUNTS, WEIGHTS)] if data else []
        answer = match.function(data and data.stand_in(graph, names), *parameters)
        if answer is None or isinstance(answer, tuple | list | Mapping):
            raise RecordingError("a likelihood's function returns each row's density, and no more")
        of_prior = None if match.prior is None else symbol_of(match.prior(*parameters))
        nodes = output_nodes(op, symbol_of(answer), of_prior)
    if data is not None and nodes[0] is None:
        raise RecordingError("the likelihood's function does not use the data")
    additions, read = _with_read_columns_first(graph, nodes[0], names)
    return Density(additions, op, *nodes, layout, read)


def _with_read_columns_first(
    graph: Graph, root: int | None, names: list[Any]
) -> tuple[list[Addition], list[Any]]:
    """Numbers the columns anew, so that only those that are read need to be kept."""
    used = {root}.union(*(operands for _, operands, _ in graph.additions))
    read = [index for index in range(len(names)) if graph.add("column", (), index) in used]
    order = read + [index for index in range(len(names)) if index not in read]
    additions = [
        (operation, operands, order.index(int(number)) if operation == "column" else number)
        for operation, operands, number in graph.additions
    ]
    return additions, [names[index] for index in order[: max(len(read), 1)]]
