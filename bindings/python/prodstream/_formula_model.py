"""Records a formula for run_model, when the library asks for its parameters."""

import importlib.util
import itertools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ._arguments import Match
from ._arrays import numbers, packed
from ._device import on_host
from ._function_model import FunctionModel, Options
from ._graph import Graph, RecordingError, refuse
from ._model_inputs import Arrays
from ._model_structs import Status
from ._options import Op
from ._symbol import Symbol, record, symbol_of


class _Columns(dict[Any, Any]):
    """A column that a formula cannot read is refused only if it is read."""

    unreadable: dict[Any, str]

    def __missing__(self, name: Any) -> Any:
        refuse(self.unreadable.get(name) or f"the data has no column {name!r}, only {list(self)}")


class FormulaModel(FunctionModel):
    def __init__(
        self,
        match: Callable[[list[str]], Match],
        options: Options,
        ops: Mapping[str, Op | str] | None,
        op: Op,
        arrays: Arrays,
        as_dict: bool,
    ) -> None:
        """Without `ops`, the formula's own answer names the outputs, and each has `op`."""
        super().__init__(match, options, None, {}, as_dict)
        self._ops, self._op = ops, op
        self.graph = Graph()
        self.failures: list[BaseException] = []  #: What run_model is to raise as it is.
        polls = _polls(self.failures)
        next(polls)
        self.graph.set_poll(polls.__next__)
        self.columns: Arrays = {}  #: The arrays that the library reads.
        self._constants: Arrays = {}
        self._truths: set[Any] = set()
        self._unreadable: dict[Any, str] = {}
        for name, array in arrays.items():
            self._take(name, on_host(array, "data"))
        if arrays and not self.columns:
            raise RecordingError(next(iter(self._unreadable.values()), "the data has no rows"))
        for folder in _folders_of_nvrtc():
            self.graph.add_compiler_folder(folder)

    def _take(self, name: Any, array: Any) -> None:
        what = f"data[{name!r}]" if self._as_dict else "data"
        try:
            if array.ndim > 1:
                raise ValueError(
                    f"{what} has the shape {array.shape}, but a formula reads one number a row "
                    "from each array. Give each of its columns a name in a dict"
                )
            doubles = packed(numbers(array, what))
        except (TypeError, ValueError) as error:
            self._unreadable[name] = str(error)
            return
        if array.ndim == 0:
            self._constants[name] = array
        else:
            self.columns[name] = doubles
        if array.dtype == bool:
            self._truths.add(name)

    def name_parameters(self, columns: Any, count: int) -> None:
        super().name_parameters(columns, count)
        try:
            with self.graph.recording():
                self._record()
        except RecordingError as error:
            self.failures.append(error)
            raise

    def _report(self, error: BaseException, status: Status) -> None:
        self._has_failed |= error in self.failures  # Its message has the line, so no traceback.
        super()._report(error, status)

    def _record(self) -> None:
        graph = self.graph
        columns = _Columns(self._constants)
        columns.unreadable = self._unreadable
        own_names = {str(name): name for name in self.columns}
        for index, text in enumerate(self._column_names):
            name = own_names.get(text, text)
            columns[name] = Symbol(
                graph, graph.add("column", (), index), True, name in self._truths
            )
        data = columns if self._as_dict else next(iter(columns.values()), None)
        count = self._state_bytes // 8
        parameters = [Symbol(graph, graph.add("parameter", (), index)) for index in range(count)]
        keywords = {keyword: value.value for keyword, value in self._options.items()}

        answer = self._function(data, *parameters, **keywords)
        prior = None if self._prior is None else symbol_of(self._prior(*parameters))
        for name, op, factor in self._outputs_in(answer):
            if not factor.by_row:  # As with NumPy, one number a state counts once.
                combine = "multiply" if op == Op.product else "add"
                prior = factor if prior is None else record(combine, factor, prior)
            node = factor.node if factor.by_row else None
            graph.add_output(name, op, node, None if prior is None else prior.node)
            prior = None

    def _outputs_in(self, answer: Any) -> list[tuple[str, Op, Symbol]]:
        if answer is None or isinstance(answer, tuple | list):
            raise RecordingError(
                "a formula returns each row's factor, or a dict of outputs. It needs no powers of "
                "two, since its exponentials do not underflow"
            )
        if not isinstance(answer, Mapping) and self._ops is None:
            return [("", self._op, symbol_of(answer))]
        ops = self._ops or dict.fromkeys(answer, self._op)
        if not isinstance(answer, Mapping) or not ops or answer.keys() != ops.keys():
            raise RecordingError(f"the formula must return a dict of its outputs, {list(ops)}")
        return [(name, Op(op), symbol_of(answer[name])) for name, op in ops.items()]


def _polls(failures: list[BaseException]) -> Iterator[bool]:
    """Python runs signal handlers as soon as it is called. A generator is in its `try` by then."""
    try:
        while True:
            yield True
    except GeneratorExit:
        raise
    except BaseException as error:
        failures.append(error)
    yield from itertools.repeat(False)


def _folders_of_nvrtc() -> list[Path]:
    """Where NVIDIA's wheels put it."""
    package = importlib.util.find_spec("nvidia")
    roots = package.submodule_search_locations if package is not None else None
    return [path.parent for root in roots or () for path in Path(root).glob("*/lib/libnvrtc.so.*")]
