"""Models written as a NumPy function over a batch of states."""

import ctypes
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _library as c
from .._arrays import containers
from .._arrays.host import int64
from .._formula.formula import is_formula
from .._options import Op
from .._process import handle_of, is_pool_worker
from .._scan.scan import Scan
from . import arguments, inputs, structs
from .formula_model import FormulaModel
from .function_model import FunctionModel, Options
from .stored_scan import read_before_replacing, stored_scan
from .structs import CList, Columns, Ranks

if TYPE_CHECKING:
    from mpi4py import MPI

ParameterNames = Sequence[str] | Callable[[list[str]], Sequence[str]]

#: Says that each state is a fit. The model then keeps its name, which is the kind of the study.
STUDY_FLAG = "--is-study"


def run_model(
    function: Callable[..., Any],
    *,
    data: Any = None,
    states: Any = None,
    grid: Mapping[str, inputs.GridAxis] | None = None,
    op: Op | str = Op.product,
    outputs: Sequence[str] | Mapping[str, Op | str] | None = None,
    prior: Callable[..., ArrayLike] | None = None,
    name: str | None = None,
    columns: Literal["one", "all"] | Sequence[str] = "one",
    drop_gaps: bool = False,
    parameters: ParameterNames | None = None,
    splittable: bool = False,
    random: bool = False,
    shards: int | None = None,
    on_error: Literal["stop", "nan"] | None = None,
    memory: int | str | None = None,
    output: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    device: str | None = None,
    quiet: bool = False,
    comm: "MPI.Intracomm | None" = None,
    threads: int | None = None,
    argv: Sequence[str] | None = None,
) -> Scan | None:
    """Computes a model for every state, on all ranks of `comm` together, or else of the launch.

    With `states` or `grid` it returns the stored scan, which is read when it is first used.

    function(data, *parameters) gets each parameter by name, as a (states, 1) array. Without data
    it needs no argument for it. It returns a (states, rows) array of factors, or one number a
    state. With `outputs`, which lists names or maps them to operations, it returns a dict of such
    arrays. For a product it may return (factors, powers_of_two), with one power a state. `prior`
    gets the parameters that it names, and gives one more factor a state. Factors in a GPU are
    folded there. If the data lies in one, so do the parameters.

    A `formula` is computed by the library instead, on `threads` threads a rank and on the GPUs that
    `device` allows.

    `data` is a mapping of arrays, a frame, one array or a table's path, the same on every rank.
    From a table the function gets one column, or a dict if `columns` is "all" or a list of names.
    It sees all rows at once, unless it is `splittable` or `shards` is given. `drop_gaps` leaves
    out each row in which one of those columns is empty, NaN or masked.

    `states` maps each parameter to one value a state, or is a table's path. `grid` maps each to a
    number, (low, high, count) or (low, high, count, "log"). Without either, sys.argv is read as
    the command line of prodstream-worker. `argv` is read in any case.

    The parameters are named by the function's arguments, unless `parameters` gives the names, or
    a function from the columns' names to them. Keyword-only arguments with a number as their
    default become options of the command line.

    An exception in either function is raised as an Error on all ranks, unless on_error="nan". The
    results file is whole on return, and a later call adds its scan to it. `overwrite` and `resume`
    then apply to the scan of the same `name`. A few states are computed again and compared, unless
    the factors are `random`.
    """
    in_code = states is not None or grid is not None
    words = list(sys.argv if argv is None and not in_code else argv or ["prodstream"])
    words += _words(shards=shards, on_error=on_error, memory=memory, random=bool(random))
    words += inputs.grid_words(grid or {})
    if isinstance(columns, str) and columns not in ("one", "all"):
        raise ValueError(f"columns must be one, all or a list of names, not {columns!r}")
    column_names = [] if isinstance(columns, str) else list(columns)
    reads = Columns.one if columns == "one" else Columns.all
    if isinstance(parameters, str) or isinstance(outputs, str):
        raise TypeError("parameters and outputs must be lists of names, not one string")

    state_arrays: inputs.Arrays = {}
    if isinstance(states, str | os.PathLike):
        words += _words(states=os.fspath(states))
    elif states is not None:
        state_arrays = inputs.state_arrays(states)
    given = [*map(str, state_arrays)]
    wants_table = argv is not None or not in_code
    try:
        given += inputs.given_names(words)
        wants_table = wants_table and arguments.needs_data(function, given)
    except c.Error:  # The driver tells of that mistake, once for all ranks.
        wants_table = False

    data_arrays: inputs.Arrays = {}
    if isinstance(data, str | os.PathLike):
        words += _words(data=os.fspath(data))
    elif data is not None:
        names = containers.column_names(data)
        chosen = None if names is None else column_names or names
        data_arrays, report = inputs.data_arrays(data, chosen, drop_gaps)
        words += _words(data_report=report)
        reads = Columns.one if names is None else Columns.all
    elif not wants_table and all(word.partition("=")[0] != "--data" for word in words):
        reads = Columns.none
        if shards is not None:
            raise ValueError("there is no data to split into shards")
    words += _words(drop_gaps=bool(drop_gaps) and not data_arrays and reads != Columns.none)

    def match(columns: list[str]) -> arguments.Match:
        declared = parameters(columns) if callable(parameters) else parameters
        has_data = reads != Columns.none
        try:
            return arguments.match(function, prior, given, declared, has_data)
        except TypeError:
            inputs.given_names(words)  # States that cannot be read are the likelier cause.
            raise

    ops = dict(outputs) if isinstance(outputs, Mapping) else dict.fromkeys(outputs or (), op)
    named_ops = [(c.c_text(key), Op(each).code) for key, each in (ops or {"": op}).items()]
    options = _options_of(function, given)
    as_dict, formula = reads == Columns.all, None
    if is_formula(function):
        formula = FormulaModel(match, options, ops or None, Op(op), data_arrays, as_dict)
        data_arrays = formula.columns
        words += _words(threads=threads)
    elif threads is not None:
        raise ValueError("threads= is for a function with the decorator @prodstream.formula")
    model = formula or FunctionModel(match, options, list(ops) or None, data_arrays, as_dict)
    data_on_host = inputs.host_copies(data_arrays)
    path = None if output is None else os.fspath(output)
    flags = {"resume": bool(resume), "overwrite": bool(overwrite), "quiet": bool(quiet)}
    own_name = getattr(function, "__name__", type(function).__name__)
    call = structs.CCall(
        name=c.c_text(own_name if STUDY_FLAG in words else name or own_name),
        stream=c.c_text(name if name and in_code else ""),
        columns=reads,
        splittable=bool(splittable),
        comm=0 if comm is None else handle_of(comm),
        ranks=Ranks.given if comm is not None else Ranks.alone if is_pool_worker() else Ranks.world,
        column_names=CList.of_texts([] if data_arrays else column_names),
        outputs=CList.of(structs.CNamedOp, named_ops),
        options=_described(options),
        data=inputs.described(data_on_host),
        states=inputs.described(state_arrays),
        words=CList.of_texts(words),
        job_words=CList.of_texts(_words(output=path, device=device, **flags)),
        reply=ctypes.pointer(model.reply),
        formula=formula.graph.handle.pointer if formula else None,
        parameters=structs.ParametersCallback(model.callback(model.name_parameters)),
        load=structs.LoadCallback(model.callback(model.load)),
        fill=structs.FillCallback(model.fill),
    )
    if resume or overwrite:
        read_before_replacing(path, name)
    stored = structs.CStored()
    try:
        c.check(structs.run_model(call, stored))
    except c.Error:
        if model.reply.status == structs.Status.interrupted:
            raise KeyboardInterrupt from None
        if formula and formula.failures:
            raise formula.failures[0] from None
        raise
    finally:
        np.setbufsize(model.buffer_size)
    return stored_scan(stored) if in_code else None


def _words(**options: object) -> list[str]:
    """The options that are given, as on a command line."""
    return [
        "--" + keyword.replace("_", "-") + ("" if value is True else f"={value}")
        for keyword, value in options.items()
        if value is not None and value is not False
    ]


def _options_of(function: Callable[..., Any], given: list[str]) -> Options:
    return {
        name: ctypes.c_double(value) if isinstance(value, float) else ctypes.c_int64(int64(value))
        for name, value in arguments.options_of(function, given).items()
    }


def _described(options: Options) -> CList:
    items = [
        structs.CModelOption(
            c.c_text("--" + keyword.replace("_", "-")),
            ctypes.pointer(value) if isinstance(value, ctypes.c_int64) else None,
            ctypes.pointer(value) if isinstance(value, ctypes.c_double) else None,
        )
        for keyword, value in options.items()
    ]
    return CList.of(structs.CModelOption, items)
