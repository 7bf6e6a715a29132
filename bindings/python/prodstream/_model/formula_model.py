"""Records a formula for run_model, when the library asks for its parameters."""

from collections.abc import Callable, Mapping
from typing import Any

from .._formula.graph import Graph, RecordingError
from .._formula.symbol import Symbol, output_nodes, symbol_of
from .._options import Op
from .arguments import Match
from .formula_data import FormulaData
from .function_model import FunctionModel, Options
from .inputs import Arrays
from .structs import Status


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
        self.graph.end_on_interrupt(self.failures)
        self.graph.look_for_nvrtc()
        self._formula_data = FormulaData(arrays, as_dict)
        self.columns: Arrays = self._formula_data.columns  #: The arrays that the library reads.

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
        own_names = {str(name): name for name in self.columns}
        names = [own_names.get(text, text) for text in self._column_names]
        data = self._formula_data.stand_in(graph, names)
        count = self._state_bytes // 8
        parameters = [Symbol(graph, graph.add("parameter", (), index)) for index in range(count)]
        keywords = {keyword: value.value for keyword, value in self._options.items()}

        answer = self._function(data, *parameters, **keywords)
        prior = None if self._prior is None else symbol_of(self._prior(*parameters))
        for name, op, factor in self._outputs_in(answer):
            graph.add_output(name, op, *output_nodes(op, factor, prior))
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
