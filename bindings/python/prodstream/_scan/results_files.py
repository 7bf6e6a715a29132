"""Readers of the aggregator's HDF5 and CSV results."""

from pathlib import Path
from typing import Any

import numpy as np

from .. import _library as c
from .._arrays.host import address
from .._library import Error
from .._options import Op
from .._result import RECORD, Results
from .description import Contents, Entry, ops_of, parse


class Hdf5Result:
    """It keeps the file open while it lives, as a job may put a new one in its place."""

    def __init__(self, path: Path) -> None:
        import h5py

        try:
            # Given a name, HDF5 would lock the file, which some file systems refuse.
            self._stream = path.open("rb")
            self._file = h5py.File(self._stream)
        except OSError as error:
            raise Error(f"{path} cannot be read as HDF5: {error}") from None
        self.description = c.c_text(str(self._file.attrs.get("description", "")))
        self.entries = parse(self.description, path)

    def __del__(self) -> None:
        for name in ("_file", "_stream"):
            if hasattr(self, name):
                getattr(self, name).close()

    def read(self, entry: Entry) -> Contents:
        def member(parent: str, name: str) -> Any:
            name = "%2E" if name == "." else name.replace("%", "%25").replace("/", "%2F")
            return group[parent][c.c_text(name)]

        group = self._file[c.c_text(entry["name"])]
        places = [member("outputs", each["name"]) for each in entry["named_outputs"]] or [group]
        outputs = []
        for place, op in zip(places, ops_of(entry), strict=True):
            if op == Op.sum:
                outputs.append(Results.from_double(place["value"][...]))
                continue
            records = np.empty(len(place["mantissa"]), RECORD)
            for field in RECORD.names or ():
                records[field] = place[field][...]
            outputs.append(Results(records))
        return outputs, [member("parameters", name)[...] for name in entry["parameter_names"]]


def table_of(first: Path, entry: Entry) -> Path:
    """The CSV file of a stream, in a job whose -o is `first`."""
    if entry["index"] == 0:
        return first
    return first.with_name(f"{first.stem}.{entry['name']}{first.suffix}")


class CsvResult:
    def __init__(self, path: Path) -> None:
        sidecar = Path(f"{path}.json")
        self._first = path
        self.description = sidecar.read_bytes()
        self.entries = parse(self.description, sidecar)

    def read(self, entry: Entry) -> Contents:
        path = table_of(self._first, entry)
        count = len(entry["parameter_names"])
        # The state's result comes first, and then each named output.
        ops = [entry["op"], *(output["op"] for output in entry["named_outputs"])]
        fields = [("state", "i8"), *((f"p{index}", "f8") for index in range(count))]
        for index, op in enumerate(ops):
            # A value stays text, as its exponent may be far past a float's.
            fields += [(f"value{index}", "S48"), (f"log{index}", "f8")][: 1 if op == Op.sum else 2]
        table: Any = np.empty(0, fields)
        try:
            if entry["stored_states"] > 0:
                table = np.loadtxt(
                    path, fields, delimiter=",", skiprows=1, ndmin=1, encoding="latin1"
                )
        except ValueError as error:
            raise Error(f"{path} is not as it was written: {error}") from None
        if len(table) != entry["stored_states"]:
            raise Error(
                f"{path} has {len(table)} states, but {entry['stored_states']} were written"
            )
        outputs = [_results_in(table, index, path) for index in range(1, len(ops)) or [0]]
        return outputs, [table[f"p{index}"].copy() for index in range(count)]


def _results_in(table: Any, index: int, path: Path) -> Results:
    texts = np.ascontiguousarray(table[f"value{index}"])
    records = np.empty(len(table), RECORD)
    readable = c.array_from_text(address(texts), len(texts), texts.itemsize, address(records))
    rows = np.arange(len(table))
    changed = (table["state"] != rows) | (rows >= readable)
    if changed.any():
        raise Error(f"line {changed.argmax() + 2} of {path} is not as it was written")
    if f"log{index}" in table.dtype.names:
        records["log_abs"] = table[f"log{index}"]
    return Results(records)
