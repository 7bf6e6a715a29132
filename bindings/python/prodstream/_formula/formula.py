"""What a formula's author calls: the decorator, and integrals."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from .graph import Graph, refuse
from .symbol import Symbol, record, symbol_of

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_MARK = "_is_prodstream_formula"


def formula(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Has run_model record `function` once, and compute it on every core and GPU.

    It is written with operators, np.where, and the ufuncs of NumPy and scipy.special, and each
    factor depends on its own row alone. Called on arrays, it is still the NumPy function it was.
    """

    @functools.wraps(function)
    def marked(*values: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        return function(*values, **options)

    setattr(marked, _MARK, True)
    return marked


def is_formula(function: Any) -> bool:
    if isinstance(function, functools.partial):
        return is_formula(function.func)
    return hasattr(function, _MARK) or hasattr(type(function).__call__, _MARK)


def integral(
    function: Callable[[Any], Any], low: Any, high: Any, points: Iterable[Any] = ()
) -> Any:
    """The integral of function(x) from `low` to `high`, to ten digits, or else NaN.

    The function is written as a formula is. It and the limits may depend on parameters, but not on
    the data. `points` name its steps, and features narrower than a thousandth of the range.

    Outside a formula it gives a number, or an array if the function or a limit holds arrays.
    """
    graph = Graph.current.get()
    if graph is not None:
        return _record_integral(graph, function, low, high, points)
    graph = Graph(takes_arrays=True)
    with graph.recording():
        node = _record_integral(graph, function, low, high, points).node
    values, converged = graph.evaluate(node)
    if not converged:
        warnings.warn("an integral did not converge, so it is NaN", RuntimeWarning, stacklevel=2)
    return values[()]


def _record_integral(
    graph: Graph, function: Callable[[Any], Any], low: Any, high: Any, points: Iterable[Any]
) -> Symbol:
    if not callable(function) or isinstance(points, Symbol):
        refuse("write integral(lambda x: ..., low, high, points=[...])")
    if any(isinstance(limit, float) and abs(limit) == float("inf") for limit in (low, high)):
        refuse("an integral's limits must be finite; choose some beyond which nothing is left")
    depth = graph.open_integrals
    graph.open_integrals += 1
    try:
        integrand = symbol_of(function(Symbol(graph, graph.add("variable", number=depth))))
    finally:
        graph.open_integrals = depth
    return record("integral", integrand, low, high, *points, number=depth)
