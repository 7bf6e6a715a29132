"""Reads a job's finished states, from its results file or its journal."""

import os
import warnings
from pathlib import Path

from .._library import Error
from .._options import Op
from .description import Entry
from .journal import Journal, Relation, axis_points
from .results_files import CsvResult, Hdf5Result, table_of
from .scan import Scan, StoredOutput

HDF5_SUFFIXES = (".h5", ".hdf5")
SUFFIXES = (*HDF5_SUFFIXES, ".csv", ".journal")

Source = Hdf5Result | CsvResult | Journal


def streams(path: str | os.PathLike[str]) -> list[str]:
    """The names of the streams that a results file leads to, in the order in which they ran."""
    return list(_find(Path(path))[0].entries)


def load(path: str | os.PathLike[str], stream: str | None = None) -> Scan:
    """Reads one stream of a results file. By default that is its only one, or its latest scan.

    It needs no MPI launch. An incomplete stream, as that of a running or killed job, gives its
    finished states, with a warning.
    """
    path = Path(path)
    source, own = _find(path)
    names = list(source.entries)
    if not names:
        raise Error(f"{path} holds no stream")
    if stream is None:
        whole_file = own in (None, names[0])
        is_scan = bool(source.entries[names[-1]]["model"])
        stream = names[-1] if whole_file and (is_scan or len(names) == 1) else own
    if stream not in source.entries:
        raise Error(f"choose one of the streams of {path}: {', '.join(names)}")

    scan = _scan_of(source, source.entries[stream], path)
    if not scan.complete:
        whole = "" if scan.states is None else f" of {scan.states}"
        warnings.warn(
            f"stream {scan.name!r} of {path} is incomplete: {len(scan)}{whole} states", stacklevel=2
        )
    return scan


def _scan_of(source: Source, entry: Entry, path: Path) -> Scan:
    outputs, columns = source.read(entry)
    if {*map(len, outputs), *map(len, columns)} != {entry["stored_states"]}:
        raise Error(f"{path} does not have the {entry['stored_states']} states that were written")
    names = entry["parameter_names"]
    return Scan(
        name=entry["name"],
        op=Op(entry["op"]),
        states=entry["states"],
        results=outputs[0],
        parameters=dict(zip(names, columns, strict=True)),
        axes={name: axis_points(**axis) for name, axis in zip(names, entry["grid"], strict=False)},
        attributes={key: entry[key] for key in ("model", "key", "total_width")} | entry["run"],
        outputs={
            output["name"]: StoredOutput(results.records, Op(output["op"]))
            for output, results in zip(entry["named_outputs"], outputs, strict=False)
        },
    )


def _find(path: Path) -> tuple[Source, str | None]:
    """What holds the states, and for a CSV file the one stream whose table it is."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise Error(f"{path} is no results file, as those end in .h5 or .csv")
    if suffix == ".journal":
        return Journal(path), None
    if suffix in HDF5_SUFFIXES:
        if source := _newest(path):
            return source, None
    else:
        # The job of FILE.csv writes each FILE.NAME.csv too, and both parts may hold dots.
        parts = path.stem.split(".")
        for length in range(len(parts), 0, -1):
            first = path.with_name(".".join(parts[:length]) + path.suffix)
            if source := _newest(first):
                for name, entry in source.entries.items():
                    if table_of(first, entry) == path:
                        return source, name
    if Path(f"{path}.journal").exists():
        raise Error(f"{path} is not written yet, and its job has finished no state")
    if path.stat().st_size == 0:  # It raises the usual error for a missing file.
        raise Error(f"{path} is empty")
    raise Error(f"{path}.json is missing. It is written with the table, and describes it")


def _newest(path: Path) -> Source | None:
    """The journal of the output `path` if that is ahead, and else its result, if there is one."""
    # The journal comes first, since it goes only after the result is written.
    journal_path = Path(f"{path}.journal")
    try:
        journal = Journal(journal_path)
    except Error as error:
        if journal_path.exists():
            warnings.warn(str(error), stacklevel=4)
        return _result(path)
    result = _result(path)
    relation = journal.relation(result.description if result else None)
    if relation in (Relation.replacing, Relation.unrelated):
        warnings.warn(
            f"{path} is not the result of the unfinished job in {journal_path}; "
            "load that file for its states",
            stacklevel=4,
        )
    return journal if relation == Relation.ahead else result


def _result(path: Path) -> Hdf5Result | CsvResult | None:
    if path.suffix.lower() in HDF5_SUFFIXES:
        return Hdf5Result(path) if path.exists() and path.stat().st_size > 0 else None
    return CsvResult(path) if Path(f"{path}.json").exists() else None
