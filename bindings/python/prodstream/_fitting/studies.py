"""Many fits as one scan, in which each fit is a state."""

import dataclasses
import operator
import tempfile
import warnings
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.host import Doubles
from .._library import Error
from .._model.run import STUDY_FLAG, run_model
from .._process import is_among_ranks
from .._scan.load import load
from .._scan.scan import Scan
from .objective import Objective
from .serving import Serving
from .term import COUNTS, WEIGHTS, Term

#: Data sets that are fitted together hold about so many numbers.
_BATCH_NUMBERS = 1 << 23

#: The scan's name for each study that this process has stored, by its file, its kind and its seed.
_stored_names: dict[tuple[Path, str, int], str] = {}

DataSet = list[list[Doubles]]  #: The columns of each term.
#: Gives the rows of Objective.fit_each for a table of states.
Fitter = Callable[[Doubles], Doubles]


@dataclasses.dataclass(frozen=True)
class Study:
    objective: Objective
    start: Doubles
    fixed: NDArray[np.bool_]
    comm: Any
    storage: Mapping[str, Any]  #: Further arguments of run_model.

    def profile(self, grid: Mapping[str, Any]) -> Scan:
        if self.objective.job is not None and not self.objective.is_served:
            return self._profile_on_all_workers(grid)
        places = [self.objective.layout.index(name) for name in grid]
        fixed = self.fixed.copy()
        fixed[places] = True

        def fit_at(points: Doubles) -> Doubles:
            starts = self._starts(len(points))
            starts[:, places] = points
            return self.objective.fit_each(starts, fixed, anchor=self.start)

        return self._scan("profile", fit_at, list(grid), {"grid": grid})

    def bootstrap(self, count: int, seed: int) -> Scan:
        terms = self.objective.terms
        if any(COUNTS in term.columns for term in terms):
            return self._refits(
                "bootstrap", count, seed, lambda rng: [_drawn(t, rng) for t in terms]
            )
        key = int(np.random.SeedSequence(_checked(seed)).generate_state(1, np.uint64)[0])

        def refit(numbers: Doubles) -> Doubles:
            draws = numbers[:, 0].astype(np.int64), key
            return self.objective.fit_each(self._starts(len(numbers)), self.fixed, draws)

        return self._numbered("bootstrap", refit, count, seed)

    def toys(self, generate: Callable[[np.random.Generator], Any], count: int, seed: int) -> Scan:
        terms = self.objective.terms
        if any(name in term.columns for term in terms for name in (COUNTS, WEIGHTS)):
            raise ValueError("a toy has no counts or weights; use a likelihood without them")

        def draw(rng: np.random.Generator) -> DataSet:
            made = generate(rng)
            if len(terms) > 1 and (not isinstance(made, tuple | list) or len(made) != len(terms)):
                raise ValueError(f"generate must return {len(terms)} data sets, one for each term")
            return list(map(_toy_columns, terms, made if len(terms) > 1 else [made]))

        def first_toy() -> list[bytes]:
            data = draw(np.random.default_rng([_checked(seed), 0]))
            return [column.tobytes() for columns in data for column in columns]

        if first_toy() != first_toy():
            raise ValueError(
                "generate gave two different toys for one seed. It must take all its random "
                "numbers from the generator that it is given"
            )
        return self._refits("toys", count, seed, draw)

    def _profile_on_all_workers(self, grid: Mapping[str, Any]) -> Scan:
        """The first worker runs the study, and gives its scan to the others."""
        job, scan = self.objective.job, None
        assert job is not None
        with Serving(job._job, self.objective, self) as study:
            if study is not None:
                scan = study.profile(grid)
        shared: Scan = job.workers().bcast(scan)
        return shared

    def _starts(self, count: int) -> Doubles:
        return np.tile(self.start, (count, 1))

    def _refits(
        self, name: str, count: int, seed: int, draw: Callable[[np.random.Generator], DataSet]
    ) -> Scan:
        _checked(seed)
        own = Objective.of(self.objective.terms)

        def fit_together(batch: list[DataSet]) -> Doubles:
            for term, sets in enumerate(zip(*batch, strict=True)):
                own.replace_data(term, [np.concatenate(parts) for parts in zip(*sets, strict=True)])
            lengths = np.array([[len(c[0]) if c else 0 for c in data] for data in batch], np.int64)
            return own.fit_each(self._starts(len(batch)), self.fixed, lengths=lengths)

        def refit(numbers: Doubles) -> Doubles:
            found: list[Doubles] = []
            batch: list[DataSet] = []
            size = 0
            for done, number in enumerate(numbers[:, 0], 1):
                data = draw(np.random.default_rng([seed, int(number)]))
                # A generator may fill one array again and again.
                batch.append([[column.copy() for column in columns] for columns in data])
                size += sum(len(column) for columns in data for column in columns)
                if size > _BATCH_NUMBERS or done == len(numbers):
                    found.append(fit_together(batch))
                    batch, size = [], 0
            return np.concatenate(found)

        return self._numbered(name, refit, count, seed)

    def _numbered(self, name: str, refit: Fitter, count: int, seed: int) -> Scan:
        """An unnamed study goes on with the one of its seed, where run_model would add a scan."""
        if operator.index(count) < 1:
            raise ValueError(f"{name} needs a count of 1 or more, not {count}")
        states = {"states": {"fit": np.arange(count)}}
        if self.storage.get("output") is None or self.storage.get("name") is not None:
            return self._scan(name, refit, ["fit"], states)
        key = Path(self.storage["output"]).resolve(), name, seed
        earlier = _stored_names.get(key) if self.storage.get("resume") else None
        study = dataclasses.replace(self, storage={**self.storage, "name": earlier})
        scan = study._scan(name, refit, ["fit"], states)
        _stored_names[key] = scan.name
        return scan

    def _scan(
        self, name: str, fit_at: Fitter, parameters: list[str], states: Mapping[str, Any]
    ) -> Scan:
        layout = self.objective.layout
        names = [each for each in layout.names if each not in parameters]
        outputs = ["log_likelihood", "converged", *names, *(f"{each}_error" for each in names)]
        if len(set(outputs)) < len(outputs):
            raise ValueError(
                f"a study's outputs would be {outputs}; rename the parameter that clashes"
            )
        values = [2 + layout.index(each) for each in names]
        places = [1, 0, *values, *(place + self.objective.size for place in values)]
        failures: list[Exception] = []

        def fits(_data: Doubles, *columns: Doubles) -> dict[str, Doubles]:
            try:
                rows = fit_at(np.hstack(columns))
            except Exception as error:
                failures.append(error)
                raise
            return dict(zip(outputs, rows.T[places, :, None], strict=True))

        fits.__name__ = name
        ops = dict.fromkeys(outputs, "sum") | {"log_likelihood": "log_product"}
        try:
            scan = self._run(fits, {"parameters": parameters, "outputs": ops, **states})
        except Error:
            if failures:
                raise failures[0] from None
            raise
        if self.comm is None or self.comm.rank == 0:
            _warn_of_failed_fits(scan)
        return scan

    def _settings(self) -> Doubles:
        """A digest of what may change only a few fits, which a resume's checks would then miss.

        As the scan's one row of data, it also tells the driver to give large batches.
        """
        settings = np.column_stack(
            [self.objective.ranges, np.where(self.fixed, self.start, np.inf)]
        )
        return np.array([zlib.crc32(settings.tobytes())], np.float64)

    def _run(self, fits: Callable[..., Any], model: Mapping[str, Any]) -> Scan:
        comm = self.comm
        if comm is None and (self.objective.job is not None or is_among_ranks()):
            from mpi4py import MPI

            comm = MPI.COMM_SELF
        options = {**model, "data": self._settings(), "comm": comm, **self.storage}
        options["argv"] = ["prodstream", STUDY_FLAG]
        if self.storage.get("output") is not None:
            scan = run_model(fits, **options)
            assert scan is not None
            return scan
        if comm is not None and comm.size > 1:
            raise ValueError("a study on several ranks needs output=, a file that all can read")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "study.h5"
            run_model(fits, **{**options, "output": path})
            return load(path)


def _warn_of_failed_fits(scan: Scan) -> None:
    converged = scan.outputs["converged"].value
    if len(failed := np.flatnonzero(converged == 0)):
        warnings.warn(
            f"{len(failed)} of {len(converged)} fits did not converge, first that of state "
            f"{failed[0]}. Their output 'converged' is 0, and their errors are NaN",
            stacklevel=1,
        )


def _checked(seed: int) -> int:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"seed must be a whole number from 0 up, not {seed!r}")
    return seed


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
    table = term.reading.read(data, {})[0]
    columns = table.columns
    for name, width in term.matrices.items():
        if table.matrices.get(name, width) != width:
            raise ValueError(f"a toy's {name!r} has {table.matrices[name]} columns, not {width}")
    if missing := [name for name in term.columns if name not in columns]:
        raise ValueError(f"a toy must have the columns of the data, but lacks {missing[0]!r}")
    if len({len(columns[name]) for name in term.columns}) > 1:
        raise ValueError("a toy's columns must have the same length")
    return [columns[name] for name in term.columns]
