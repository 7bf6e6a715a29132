"""The stand-in that a formula gets for each column and parameter. NumPy's calls on it add nodes."""

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .._arrays.host import numbers
from .._options import Op
from .graph import Graph, refuse

_ROW_ALONE = (
    "a formula sees one row at a time, so it cannot {}. Compute that from the data beforehand, "
    "and use the number or put it into a column"
)
_NO_NUMBER = (
    "a formula's values are not known while it is recorded, so they cannot be passed to math or to "
    "float(). Write np.exp for math.exp, and so on"
)


class Symbol(NDArrayOperatorsMixin):
    __slots__ = ("by_row", "graph", "is_truth", "node")
    __pandas_priority__ = 5000  # A Series leaves its operators to this class.

    def __init__(self, graph: Graph, node: int, by_row: bool = False, is_truth: bool = False):
        """`by_row` says whether NumPy would give it an element for each row."""
        self.graph, self.node, self.by_row, self.is_truth = graph, node, by_row, is_truth

    def __repr__(self) -> str:
        return f"<a formula's value for each {'row' if self.by_row else 'state'}>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if any(isinstance(value, Symbols) for value in values):
            return NotImplemented
        if method != "__call__":
            refuse(_ROW_ALONE.format(f"take {name}.{method}"))
        if options:
            refuse(f"a formula calls {name} without {next(iter(options))}=; choose with np.where")
        if name not in _UFUNCS:
            refuse(f"a formula has no {name}. Build it from these: {', '.join(sorted(_UFUNCS))}")
        return _UFUNCS[name](*map(symbol_of, values))

    def __array_function__(self, function: Any, _types: Any, values: Any, options: Any) -> Any:
        name = function.__name__
        if name not in _FUNCTIONS:
            refuse(
                f"a formula cannot call np.{name}. It sees one row at a time, and has operators, "
                f"ufuncs, and {', '.join(_FUNCTIONS)}. Compute anything else beforehand"
            )
        return _FUNCTIONS[name](*values, **options)

    # `total += term` makes a new value, as it does for a number.
    def __iadd__(self, other: Any) -> Any:
        return self + other

    def __isub__(self, other: Any) -> Any:
        return self - other

    def __imul__(self, other: Any) -> Any:
        return self * other

    def __itruediv__(self, other: Any) -> Any:
        return self / other

    def __ipow__(self, other: Any) -> Any:
        return self**other

    def __imod__(self, other: Any) -> Any:
        return self % other

    def __iand__(self, other: Any) -> Any:
        return self & other

    def __ior__(self, other: Any) -> Any:
        return self | other

    def astype(self, dtype: Any) -> "Symbol":
        if np.dtype(dtype) != np.float64 and not (self.is_truth and np.dtype(dtype).kind in "iuf"):
            refuse(f"a formula computes in float64, not {np.dtype(dtype)}; round with np.floor")
        return Symbol(self.graph, self.node, self.by_row)

    def clip(self, min: Any = None, max: Any = None) -> "Symbol":
        return _clip(self, min, max)

    def __getitem__(self, index: Any) -> "Symbol":
        """An index that only adds an axis for broadcasting changes nothing."""
        for part in index if isinstance(index, tuple) else (index,):
            whole = isinstance(part, slice) and part.start is part.stop is part.step is None
            if isinstance(part, str):
                refuse("the data is one column; give a dict, or name a table's with columns=[...]")
            if not (whole or part is None or part is Ellipsis):
                refuse(_ROW_ALONE.format("pick rows") + ". In place of a mask, write np.where")
        return self

    def __setitem__(self, _index: Any, _value: Any) -> NoReturn:
        refuse("a formula cannot assign to some rows; write y = np.where(condition, new, y)")

    def __bool__(self) -> NoReturn:
        refuse(
            "a formula cannot branch on its values. Write np.where(condition, yes, no) for `if`, "
            "& | ~ for `and`, `or` and `not`, and np.maximum and np.minimum for max and min"
        )

    def __float__(self) -> NoReturn:
        refuse(_NO_NUMBER)

    __int__ = __complex__ = __round__ = __float__

    def __index__(self) -> NoReturn:
        refuse("a formula's value cannot be an index or a count; choose with np.where or np.select")

    def __len__(self) -> NoReturn:
        refuse(_ROW_ALONE.format("count the rows"))

    def __iter__(self) -> NoReturn:
        refuse(_ROW_ALONE.format("loop over the rows or sum them"))

    def __array__(self, *_values: Any, **_options: Any) -> NoReturn:
        refuse(
            "a formula's values cannot be put into an array, as scipy.stats and np.array do. Write "
            "the density out, with the ufuncs of NumPy and scipy.special, and add terms with +. To "
            "choose an element of a vector for each row, write np.select"
        )

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a formula's value has no attribute {name!r}")
        refuse(_ROW_ALONE.format(f"take .{name}"))


class Symbols(np.ndarray[Any, Any]):
    """A vector of them, such as a parameter. Each ufunc goes element by element."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *values: Any, **options: Any) -> Any:
        plain = [_as_objects(value) for value in values]
        if "out" in options:
            options["out"] = tuple(map(_as_objects, options["out"]))
        if method == "__call__" and ufunc is not np.matmul:
            ufunc = np.frompyfunc(ufunc, ufunc.nin, 1)
        answer = getattr(ufunc, method)(*plain, **options)
        return answer.view(Symbols) if isinstance(answer, np.ndarray) else answer


def _as_objects(value: Any) -> Any:
    if not isinstance(value, Symbol):
        return np.asarray(value)
    holder = np.empty((), object)
    holder[()] = value
    return holder


def symbol_of(value: Any) -> Symbol:
    """A number becomes a constant of the graph that is being recorded."""
    graph = Graph.current.get()
    if graph is None or (isinstance(value, Symbol) and value.graph is not graph):
        refuse("this value belongs to an earlier call of a formula, and cannot be used outside it")
    if isinstance(value, Symbol):
        return value
    array = numbers(float(value) if type(value) is int else value, "a formula's constant")
    is_truth = array.dtype == bool
    if graph.takes_arrays and array.ndim > 0:
        graph.arrays.append(array)
        return Symbol(graph, graph.add("parameter", number=len(graph.arrays) - 1), False, is_truth)
    if array.size != 1:
        refuse(
            f"a formula uses an array of the shape {array.shape} that is not its data. Values for "
            "each row belong in data={...}, and other numbers are used one by one"
        )
    return Symbol(graph, graph.add("constant", number=array.item()), False, is_truth)


def record(operation: str, *values: Any, is_truth: bool = False, number: float = 0) -> Symbol:
    operands = [symbol_of(value) for value in values]
    graph = operands[0].graph
    node = graph.add(operation, [each.node for each in operands], number)
    return Symbol(graph, node, any(each.by_row for each in operands), is_truth)


def output_nodes(op: Op, factor: Symbol, prior: Symbol | None) -> tuple[int | None, int | None]:
    """Each row's factor, and the one that counts once. As with NumPy, one number a state does."""
    if factor.by_row:
        return factor.node, None if prior is None else prior.node
    combine = "multiply" if op == Op.product else "add"
    return None, (factor if prior is None else record(combine, factor, prior)).node


def _truth(value: Any) -> Symbol:
    symbol = symbol_of(value)
    return symbol if symbol.is_truth else record("not_equal", symbol, 0, is_truth=True)


def _where(condition: Any, *sides: Any) -> Symbol:
    if len(sides) != 2:
        refuse(_ROW_ALONE.format("list rows") + ". Write np.where(condition, yes, no)")
    yes, no = map(symbol_of, sides)
    return record("select", _truth(condition), yes, no, is_truth=yes.is_truth and no.is_truth)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Symbol:
    chosen = symbol_of(default)
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        chosen = _where(condition, choice, chosen)
    return chosen


def _clip(a: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Symbol:
    for operation, *limits in ("max", a_min, min), ("min", a_max, max):
        for limit in limits:
            a = a if limit is None else record(operation, a, limit)
    return symbol_of(a)


def _full_like(a: Any, fill_value: Any, dtype: Any = None) -> Symbol:
    value = symbol_of(fill_value).astype(dtype or float)
    return Symbol(value.graph, value.node, value.by_row or symbol_of(a).by_row)


def _logic(operation: str) -> Callable[..., Symbol]:
    return lambda *values: record(operation, *map(_truth, values), is_truth=True)


def _bitwise(sign: str, logic: Callable[..., Symbol]) -> Callable[..., Symbol]:
    def apply(*values: Symbol) -> Symbol:
        if not all(value.is_truth for value in values):
            refuse(f"{sign} takes only comparisons. Put each in parentheses: (x > 0) & (x < 1)")
        return logic(*values)

    return apply


def _arithmetic(operation: str, for_truths: str) -> Callable[..., Symbol]:
    """As in NumPy, the sum or product of two comparisons is another."""

    def apply(a: Symbol, b: Symbol) -> Symbol:
        is_truth = a.is_truth and b.is_truth
        return record(for_truths if is_truth else operation, a, b, is_truth=is_truth)

    return apply


def _not(value: Symbol) -> Symbol:
    return record("equal", value, 0, is_truth=True)


_OWN_NAMES = """subtract divide sqrt floor exp exp2 expm1 log log1p log2 log10 logaddexp
    sin cos tan arctan arctan2 sinh cosh tanh hypot remainder sign
    erf erfc ndtr log_ndtr expit xlogy gammaln"""
_OPERATIONS = {name: name for name in _OWN_NAMES.split()} | {
    "true_divide": "divide",
    "negative": "negate",
    "absolute": "abs",
    "fabs": "abs",
    "minimum": "min",
    "maximum": "max",
    "power": "pow",
    "float_power": "pow",
    "psi": "digamma",
}
_UFUNCS: dict[str, Callable[..., Any]] = {
    **{name: functools.partial(record, operation) for name, operation in _OPERATIONS.items()},
    **{
        name: functools.partial(record, name, is_truth=True)
        for name in ("less", "less_equal", "equal", "not_equal")
    },
    "greater": lambda a, b: record("less", b, a, is_truth=True),
    "greater_equal": lambda a, b: record("less_equal", b, a, is_truth=True),
    "add": _arithmetic("add", "either"),
    "multiply": _arithmetic("multiply", "both"),
    "logical_and": _logic("both"),
    "logical_or": _logic("either"),
    "logical_xor": _logic("not_equal"),
    "logical_not": _not,
    "bitwise_and": _bitwise("&", _logic("both")),
    "bitwise_or": _bitwise("|", _logic("either")),
    "bitwise_xor": _bitwise("^", _logic("not_equal")),
    "invert": _bitwise("~", _not),
    "isnan": lambda x: record("not_equal", x, x, is_truth=True),
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "positive": lambda x: x,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "ceil": lambda x: -np.floor(-x),
    "floor_divide": lambda a, b: np.floor((a - a % b) / b + 0.5),
    "clip": _clip,
    "deg2rad": lambda x: x * (math.pi / 180),
    "radians": lambda x: x * (math.pi / 180),
    "xlog1py": lambda a, b: _where((a == 0) & ~np.isnan(b), 0, a * np.log1p(b)),
    "log_expit": lambda x: np.minimum(x, 0) - np.log1p(np.exp(-abs(x))),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": _where,
    "select": _select,
    "clip": _clip,
    "polyval": lambda p, x: functools.reduce(lambda sum, term: sum * x + term, p, _full_like(x, 0)),
    "full_like": _full_like,
    "zeros_like": lambda a, dtype=None: _full_like(a, 0, dtype),
    "ones_like": lambda a, dtype=None: _full_like(a, 1, dtype),
}
