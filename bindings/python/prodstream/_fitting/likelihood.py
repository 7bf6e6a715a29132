"""A formula's ln L on demand."""

import functools
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays.containers import labels_in
from .._arrays.host import FLOAT64, Doubles, numbers, packed
from .._options import Op
from .._process import is_among_ranks
from .._scan.scan import Scan
from .cost import Cost
from .fit import Fit
from .objective import Depth, Objective
from .studies import Study
from .term import COUNTS, WEIGHTS, Reading, Term, record_density

if TYPE_CHECKING:
    from mpi4py import MPI

    from .._job.job import Job

Values = Mapping[str, Any]


class Likelihood:
    """ln L of a formula on some data, with exact derivatives, on this process's cores and GPU.

    function(data, *parameters) gives each row's density, or with op="log_product" its logarithm.
    `prior` gives one more factor. `start` has a number or a vector for each parameter, and `bounds`
    has (low, high) for some, where None is no bound. `counts` say how often each row occurred.
    `weights` are any other weights, and give sandwich errors. The data is copied.

    With `job`, each worker gives its share of the rows, and all make the same calls, or the first
    does inside `job.serve(like)`. With `comm`, each rank holds all the rows, and the ranks share
    a study's fits.
    """

    __module__ = "prodstream"

    def __init__(
        self,
        function: Callable[..., Any],
        data: Any = None,
        *,
        start: Values,
        bounds: Values | None = None,
        op: Op | str = Op.product,
        prior: Callable[..., Any] | None = None,
        counts: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        columns: Sequence[str] | None = None,
        drop_gaps: bool = False,
        device: str = "auto",
        threads: int | None = None,
        job: "Job | None" = None,
        comm: "MPI.Intracomm | None" = None,
    ) -> None:
        if isinstance(data, str | os.PathLike) or isinstance(columns, str):
            raise TypeError("data must be an array, a dict or a frame, and columns a list of names")
        if not isinstance(start, Mapping) and labels_in(start) is None:
            raise TypeError("start must map each parameter's name to its value")
        if job is not None and comm is not None:
            raise ValueError("a Likelihood takes job= or comm=, not both")
        if job is None and comm is None:
            _require_one_rank()
        shares = {n: each for n, each in ((COUNTS, counts), (WEIGHTS, weights)) if each is not None}
        if shares and data is None:
            raise TypeError("counts and weights belong to rows, but there is no data")
        reading = Reading(columns, drop_gaps)
        table, report = (None, None) if data is None else reading.read(data, shares)
        if report is not None:
            warnings.warn(report, stacklevel=2)
        start = dict(start)
        density = record_density(function, prior, Op(op), table, start)
        kept = (*density.columns, *shares)
        copies = {name: table.own_copy(name) for name in kept} if table else {}
        ranges = density.layout.ranges(start, bounds or {})
        matrices = table.matrices if table else {}
        term = Term(density, ranges, copies, matrices, reading, device, threads or 0, job)
        self._objective, self._comm = Objective.of([term]), comm

    @property
    def names(self) -> list[str]:
        """The order of the parameters in a point. A vector's elements are "beta[0]" and so on."""
        return list(self._objective.layout.names)

    @functools.cached_property
    def cost(self) -> Cost:
        """-ln L less a constant, with the names, limits and gradient that iminuit looks for."""
        return Cost(self._objective)

    def __call__(self, point: ArrayLike | Values) -> Any:
        """ln L, or an array of it for a 2-D array of points. It is -inf at an impossible point."""
        out = self._objective.evaluate(Depth.value, self._points(point))
        return float(out[0]) if out.ndim == 1 else out[..., 0]

    def value_and_gradient(self, point: ArrayLike | Values) -> tuple[Any, Doubles]:
        out = self._objective.evaluate(Depth.gradient, self._points(point))
        return float(out[0]) if out.ndim == 1 else out[..., 0], out[..., 2:]

    def hessian(self, point: ArrayLike | Values) -> Doubles:
        out, size = (
            self._objective.evaluate(Depth.hessian, self._points(point)),
            self._objective.size,
        )
        return out[..., 2 + size :].reshape(*out.shape[:-1], size, size)

    def fit(self, *, start: Values | None = None, fixed: Values | None = None) -> Fit:
        """A fit that fails raises nothing, and says why in its message."""
        return Fit(self._objective, *self._setting(start, fixed))

    def profile(self, grid: Values, *, fixed: Values | None = None, **storage: Any) -> Scan:
        """ln L at its best over the other parameters, on a grid as run_model takes it.

        A study also takes run_model's `output`, `resume`, `overwrite`, `name` and `quiet`.
        """
        if not isinstance(grid, Mapping):
            raise TypeError("profile takes a grid, such as {'mass': (90, 92, 41)}")
        return self._study(self.fit(fixed=fixed).values, fixed, storage).profile(grid)

    def bootstrap(
        self, count: int, *, seed: int, fixed: Values | None = None, **storage: Any
    ) -> Scan:
        """Fits to rows that are drawn from the data. Fit k depends only on the seed and on k."""
        self._require_all_rows("bootstrap")
        return self._study(self.fit(fixed=fixed).values, fixed, storage).bootstrap(count, seed)

    def toys(
        self,
        generate: Callable[[np.random.Generator], Any],
        count: int,
        *,
        seed: int,
        fixed: Values | None = None,
        **storage: Any,
    ) -> Scan:
        """Fits, from the likelihood's start, to the data sets that generate(rng) gives."""
        self._require_all_rows("toys")
        return self._study(None, fixed, storage).toys(generate, count, seed)

    def __add__(self, other: "Likelihood") -> "Likelihood":
        """A simultaneous likelihood, whose parameters are shared by name."""
        if not isinstance(other, Likelihood):
            return NotImplemented
        both = object.__new__(Likelihood)
        shared = [each._comm for each in (self, other) if each._comm and each._comm.size > 1]
        if len(shared) == 2 and shared[0] != shared[1]:
            raise ValueError("two likelihoods that are added cannot have different comm=")
        comm = shared[0] if shared else self._comm or other._comm
        both.__dict__ = {"_objective": self._objective + other._objective, "_comm": comm}
        return both

    def __radd__(self, other: object) -> "Likelihood":
        """For sum()."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        """A communicator cannot be pickled, so the copy works alone."""
        return {"_objective": self._objective, "_comm": None}

    def __repr__(self) -> str:
        return f"<Likelihood of {', '.join(self.names)}>"

    def _points(self, given: Any) -> Doubles:
        objective = self._objective
        is_array = type(given) is np.ndarray
        if is_array and given.shape == (objective.size,) and given.dtype is FLOAT64:
            return given  # type: ignore[no-any-return]
        if not is_array and (labels := labels_in(given)) is not None:
            if isinstance(given, Mapping):
                point = np.full(objective.size, np.nan)
                objective.layout.assign(point, given, "point")
                if np.isnan(point).any():
                    raise ValueError(
                        f"the point has no value for {self.names[np.isnan(point).argmax()]}"
                    )
                return point
            if set(labels) == set(self.names):
                given = given[self.names]
        points = packed(numbers(given, "point"))
        if points.ndim == 0 and objective.size == 1:
            return points.reshape(1)
        if points.shape[-1:] != (objective.size,):
            raise ValueError(
                f"a point has {', '.join(self.names)}, but got the shape {points.shape}"
            )
        return points

    def _setting(
        self, start: Values | None, fixed: Values | None
    ) -> tuple[Doubles, NDArray[np.bool_]]:
        layout, point = self._objective.layout, self._objective.ranges[:, 0].copy()
        if not isinstance(fixed, Mapping | None):
            raise TypeError("fixed must map each fixed parameter's name to its value")
        layout.assign(point, start or {}, "start")
        layout.assign(point, fixed or {}, "fixed")
        is_fixed = np.zeros(len(point), np.bool_)
        for name in fixed or {}:
            is_fixed[layout.place(name)] = True
        return point, is_fixed

    def _require_all_rows(self, study: str) -> None:
        if self._objective.job is not None:
            raise ValueError(f"{study} needs all the rows on each rank, so give comm= and not job=")

    def _study(self, start: Values | None, fixed: Values | None, storage: Values) -> Study:
        if unknown := storage.keys() - {"output", "resume", "overwrite", "name", "quiet"}:
            raise TypeError(f"a study takes no argument {unknown.pop()!r}")
        return Study(self._objective, *self._setting(start, fixed), self._comm, storage)


def _require_one_rank() -> None:
    if is_among_ranks():
        raise ValueError(
            "among several ranks a Likelihood needs comm=, or job= if each worker holds a share of "
            "the rows. Give MPI.COMM_WORLD if all hold the same rows and share a study's fits, or "
            "MPI.COMM_SELF if each works alone"
        )
