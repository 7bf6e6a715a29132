"""The Scan that run_model returns. Most ranks never look at it, so it is read when it is used."""

import contextlib
import dataclasses
import os
import weakref
from pathlib import Path
from typing import Any

from .._library import Error, from_c_text
from .._scan.load import load
from .._scan.scan import Scan
from .structs import CStored

_FIELDS = {field.name for field in dataclasses.fields(Scan)}


class StoredScan(Scan):
    """It gets the fields of a Scan when the first of them is asked for."""

    _path: Path
    _best: tuple[int, int, float]

    def __init__(self, stored: CStored) -> None:
        vars(self).update(
            name=from_c_text(stored.name),
            _path=Path(from_c_text(stored.output)),
            _best=(stored.states, stored.best_state, stored.best_log_abs),
        )
        _unread.add(self)

    def __getattr__(self, name: str) -> Any:
        if name not in _FIELDS:
            raise AttributeError(f"'Scan' object has no attribute {name!r}")
        self._read()
        return vars(self)[name]

    def _read(self) -> None:
        gone = f"the scan {self.name!r} was deleted or replaced in {self._path} before it was used"
        try:
            scan = load(self._path, self.name)
        except (FileNotFoundError, Error) as error:
            raise Error(f"{gone}: {error}") from None
        states, best_state, best_log_abs = self._best
        if len(scan) != states or (best_state >= 0 and scan.log_abs[best_state] != best_log_abs):
            raise Error(gone)
        vars(self).update(vars(scan))
        _unread.discard(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Scan, tuple(getattr(self, field.name) for field in dataclasses.fields(Scan))


_unread: weakref.WeakSet[StoredScan] = weakref.WeakSet()
_latest_path: list[Path] = []


def stored_scan(stored: CStored) -> Scan | None:
    if not stored.output:
        return None
    scan = StoredScan(stored)
    _latest_path[:] = [scan._path.resolve()]
    return scan


def read_before_replacing(output: str | None, name: str | None) -> None:
    """Reads the scans that a call with overwrite or resume may change.

    In the latest file that is the scan of the same name. Another file is started again.
    """
    path = None if output is None else Path(os.path.realpath(output))
    for scan in list(_unread):
        if scan.name == name or (path not in _latest_path and scan._path.resolve() == path):
            with contextlib.suppress(Error):  # It is raised again if the scan is ever used.
                scan._read()
