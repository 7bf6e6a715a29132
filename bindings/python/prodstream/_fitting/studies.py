"""Many fits as one scan, in which each fit is a state."""

import dataclasses
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.host import Doubles
from .._library import Error
from .._model.run import run_model
from .._scan.load import load
from .._scan.scan import Scan
from .fit import Fit
from .objective import Objective
from .term import COUNTS, WEIGHTS, Term


@dataclasses.dataclass(frozen=True)
class Study:
    objective: Objective
    start: Doubles
    fixed: NDArray[np.bool_]
    comm: Any
    storage: Mapping[str, Any]  #: Further arguments of run_model.

    def profile(self, grid: Mapping[str, Any]) -> Scan:
        places = [self.objective.layout.index(name) for name in grid]
        fixed = self.fixed.copy()
        fixed[places] = True

        def fit_at(*values: float) -> Fit | None:
            start = self.start.copy()
            start[places] = values
            return _attempt(lambda: Fit(self.objective, start, fixed))

        return self._scan("profile", fit_at, list(grid), {"grid": grid})

    def bootstrap(self, count: int, seed: int) -> Scan:
        terms = self.objective.terms
        return self._refits("bootstrap", count, seed, lambda rng: [_drawn(t, rng) for t in terms])

    def toys(self, generate: Callable[[np.random.Generator], Any], count: int, seed: int) -> Scan:
        terms = self.objective.terms
        if any(name in term.columns for term in terms for name in (COUNTS, WEIGHTS)):
            raise ValueError("a toy has no counts or weights; use a likelihood without them")

        def columns(rng: np.random.Generator) -> list[list[Doubles]]:
            made = generate(rng)
            if len(terms) > 1 and (not isinstance(made, tuple | list) or len(made) != len(terms)):
                raise ValueError(f"generate must return {len(terms)} data sets, one for each term")
            return list(map(_toy_columns, terms, made if len(terms) > 1 else [made]))

        return self._refits("toys", count, seed, columns)

    def _refits(
        self,
        name: str,
        count: int,
        seed: int,
        draw: Callable[[np.random.Generator], list[list[Doubles]]],
    ) -> Scan:
        own = Objective.of(self.objective.terms)

        def refit(data: list[list[Doubles]]) -> Fit:
            for term, columns in enumerate(data):
                own.replace_data(term, columns)
            return Fit(own, self.start, self.fixed)

        def fit_number(index: float) -> Fit | None:
            data = draw(np.random.default_rng([seed, int(index)]))
            return _attempt(lambda: refit(data))

        return self._scan(name, fit_number, ["fit"], {"states": {"fit": np.arange(count)}})

    def _scan(
        self,
        name: str,
        fit_at: Callable[..., Fit | None],
        parameters: list[str],
        states: Mapping[str, Any],
    ) -> Scan:
        names = [each for each in self.objective.layout.names if each not in parameters]
        places = [self.objective.layout.index(each) for each in names]
        outputs = ["log_likelihood", "converged", *names, *(f"{each}_error" for each in names)]
        if len(set(outputs)) < len(outputs):
            raise ValueError(
                f"a study's outputs would be {outputs}; rename the parameter that clashes"
            )

        def row_of(fit: Fit | None) -> list[float]:
            if fit is None:
                return [np.nan, 0, *[np.nan] * (2 * len(names))]
            errors = np.sqrt(fit.covariance.diagonal()[places])
            return [fit.log_likelihood, fit.converged, *fit.point[places], *errors]

        def fits(*columns: Doubles) -> dict[str, Doubles]:
            rows = np.array([row_of(fit_at(*state)) for state in np.hstack(columns)])
            return dict(zip(outputs, rows.T[:, :, None], strict=True))

        fits.__name__ = name
        ops = dict.fromkeys(outputs, "sum") | {"log_likelihood": "log_product"}
        options = {"parameters": parameters, "outputs": ops, "comm": self.comm, **states}
        if self.storage.get("output") is not None:
            scan = run_model(fits, **options, **self.storage)
            assert scan is not None
            return scan
        if self.comm is not None and self.comm.size > 1:
            raise ValueError("a study on several ranks needs output=, a file that all can read")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "study.h5"
            run_model(fits, **options, **{**self.storage, "output": path})
            return load(path)


def _attempt(fit: Callable[[], Fit]) -> Fit | None:
    """None if the start is impossible for these rows, or if there are none."""
    try:
        return fit()
    except Error:
        return None


def _drawn(term: Term, rng: np.random.Generator) -> list[Doubles]:
    if not term.columns:
        return []
    if (counts := term.columns.get(COUNTS)) is not None:
        drawn = rng.multinomial(int(counts.sum()), counts / counts.sum()).astype(np.float64)
        return list((term.columns | {COUNTS: drawn}).values())
    rows = len(next(iter(term.columns.values())))
    chosen = rng.integers(rows, size=rows)
    return [column[chosen] for column in term.columns.values()]


def _toy_columns(term: Term, data: Any) -> list[Doubles]:
    if not term.columns:
        return []
    columns = term.reading.read(data, {})[0].columns
    if missing := [name for name in term.columns if name not in columns]:
        raise ValueError(f"a toy must have the columns of the data, but lacks {missing[0]!r}")
    if len({len(columns[name]) for name in term.columns}) > 1:
        raise ValueError("a toy's columns must have the same length")
    return [columns[name] for name in term.columns]
