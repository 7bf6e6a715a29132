"""The JSON that describes the streams of a result or a journal."""

import functools
import json
from pathlib import Path
from typing import Any

from .._arrays.host import Doubles
from .._library import Error, from_c_text
from .._result import Results

_FORMAT_VERSIONS = (1, 2)

Entry = dict[str, Any]  # One stream.
Contents = tuple[list[Results], list[Doubles]]  # Each output, and each parameter.


@functools.lru_cache(maxsize=2)  # A loop may load thousands of streams of one file.
def parse(text: bytes, source: Path) -> dict[str, Entry]:
    """The entries by name, in the job's order. They are shared, so do not change them."""
    try:
        root = json.loads(text, object_hook=_join_bytes)
        if (version := root["format_version"]) not in _FORMAT_VERSIONS:
            raise Error(f"{source} has format version {version}; use a newer prodstream")
        return {
            entry["name"]: {"named_outputs": [], **entry, "index": index}
            for index, entry in enumerate(root["streams"])
        }
    except (ValueError, KeyError, TypeError):
        raise Error(f"{source} is damaged, or was not written by prodstream") from None


def _join_bytes(members: dict[str, Any]) -> Any:
    return from_c_text(bytes(members["bytes"])) if members.keys() == {"bytes"} else members


def ops_of(entry: Entry) -> list[str]:
    """One for each output."""
    return [output["op"] for output in entry["named_outputs"] or [entry]]
