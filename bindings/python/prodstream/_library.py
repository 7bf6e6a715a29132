"""libprodstream through ctypes: the structs and functions of prodstream.h, and Python's own."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any, TypeVar

VERSION = "0.3.0"


class Error(RuntimeError):
    """What prodstream raises. The message says what happened and what to do."""

    __module__ = "prodstream"  # As a traceback names it.


def _open_library() -> ctypes.CDLL:
    """A wheel carries its own library. A checkout leaves the search to the system's loader."""
    name = "libprodstream.so." + VERSION.rpartition(".")[0]
    bundled = Path(__file__).parent / "lib" / name
    try:
        return ctypes.CDLL(str(bundled) if bundled.exists() else name)
    except OSError as error:
        raise ImportError(
            f"{error}. Put its folder on LD_LIBRARY_PATH, or install prodstream with pip"
        ) from None


_library = _open_library()


def declare(name: str, result: Any, *arguments: Any) -> Any:
    function = getattr(_library, "prodstream_" + name)
    function.restype = result
    function.argtypes = arguments or None
    return function


_Struct = TypeVar("_Struct", bound=type[Structure])


def mirrors(name: str) -> Callable[[_Struct], _Struct]:
    """Refuses a struct that differs from the library's, which layout.hpp describes."""

    def checked(struct: _Struct) -> _Struct:
        members = [getattr(struct, field[0]) for field in struct._fields_]
        own = [str(ctypes.sizeof(struct)), *(f"{each.offset}+{each.size}" for each in members)]
        if own != declare("python_layout_" + name, c_char_p)().decode().split():
            raise ImportError(
                f"the Python package and {_library._name} are of different builds: "
                f"their {name} structs differ. Install both from one source"
            )
        return struct

    return checked


@mirrors("result")
class CResult(Structure):
    _fields_ = (("mantissa", c_double), ("exponent", c_int64), ("log_abs", c_double))


@mirrors("result_text")
class CResultText(Structure):
    _fields_ = (("text", ctypes.c_char * 48),)


@mirrors("output")
class COutput(Structure):
    _fields_ = (("name", c_char_p), ("width", c_int64), ("op", c_int))


@mirrors("round_options")
class CRoundOptions(Structure):
    _fields_ = (
        ("op", c_int),
        ("outputs", c_void_p),
        ("output_count", c_int64),
        ("weights", c_void_p),
        ("total_width", c_int64),
        ("random", c_int),
    )


@mirrors("stream_options")
class CStreamOptions(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("states", c_int64),
        ("width", c_int64),
        ("op", c_int),
        ("fold", c_int),
        ("gather", c_int),
        ("total_width", c_int64),
        ("key", c_char_p),
        ("outputs", c_void_p),
        ("output_count", c_int64),
        ("weights", c_void_p),
        ("parameters", POINTER(c_char_p)),
        ("parameter_count", c_int64),
        ("random", c_int),
    )


@mirrors("job_options")
class CJobOptions(Structure):
    _fields_ = (
        ("output", c_char_p),
        ("resume", c_int),
        ("overwrite", c_int),
        ("device", c_char_p),
        ("memory", c_char_p),
        ("arguments", POINTER(c_char_p)),
        ("argument_count", c_int64),
        ("quiet", c_int),
    )


@mirrors("summary")
class CSummary(Structure):
    _fields_ = (
        ("states", c_int64),
        ("best_state", c_int64),
        ("best", CResult),
        ("total", CResult),
        ("zeros", c_int64),
        ("infinities", c_int64),
        ("nans", c_int64),
        ("seconds", c_double),
    )


@mirrors("outcome")
class COutcome(Structure):
    _fields_ = (
        ("summary", CSummary),
        ("results", c_void_p),
        ("result_count", c_int64),
        ("outputs", POINTER(c_void_p)),
    )


@mirrors("synced")
class CSynced(Structure):
    _fields_ = (
        ("first_state", c_int64),
        ("results", c_void_p),
        ("result_count", c_int64),
        ("outputs", POINTER(c_void_p)),
    )


@mirrors("aggregator_info")
class CAggregatorInfo(Structure):
    _fields_ = (("rank", c_int), ("host", c_char_p), ("gpu", c_char_p))


last_error = declare("last_error", c_char_p)
uses_open_mpi = declare("uses_open_mpi", c_int)
launched_ranks = declare("python_launched_ranks", c_int)

result_from_double = declare("result_from_double", CResult, c_double)
result_from_log = declare("result_from_log", CResult, c_double)
result_to_double = declare("result_to_double", c_double, CResult)
result_to_string = declare("result_to_string", CResultText, CResult)
result_negate = declare("result_negate", CResult, CResult)
result_add = declare("result_add", CResult, CResult, CResult)
result_subtract = declare("result_subtract", CResult, CResult, CResult)
result_multiply = declare("result_multiply", CResult, CResult, CResult)
result_divide = declare("result_divide", CResult, CResult, CResult)
result_compare = declare("result_compare", c_int, CResult, CResult)

job_create = declare("job_create_with_f", c_int, c_int, c_void_p, c_void_p)
job_workers = declare("job_workers_f", c_int, c_void_p)
job_aggregator = declare("job_aggregator", c_int, c_void_p, c_void_p)
job_open = declare("job_open", c_int, c_void_p, c_void_p, c_void_p)
job_dot_rows = declare(
    "job_dot_rows", c_int, c_void_p, c_void_p, c_int64, c_int64, c_void_p, c_int64, c_void_p
)
job_finish = declare("job_finish", c_int, c_void_p)
job_abort = declare("job_abort", None, c_void_p, c_char_p)
job_free = declare("job_free", None, c_void_p)

stream_first_state = declare("stream_first_state", c_int64, c_void_p)
stream_push = declare("stream_push_scaled", c_int, c_void_p, c_int64, c_void_p, c_int64, c_int64)
stream_push_block = declare(
    "stream_push_block", c_int, c_void_p, c_int64, c_void_p, c_int64, c_int64, c_void_p
)
stream_push_with_parameters = declare(
    "stream_push_with_parameters", c_int, *stream_push_block.argtypes, c_void_p
)
stream_sync = declare("stream_sync", c_int, c_void_p, c_void_p)
stream_sync_to = declare("stream_sync_to", c_int, c_void_p, c_int64, c_void_p)
stream_close = declare("stream_close", c_int, c_void_p, c_void_p)
stream_free = declare("stream_free", None, c_void_p)

round_make = declare("python_round_make", c_int, c_void_p, c_int64, c_int64, c_void_p, c_void_p)
round_free = declare("python_round_free", None, c_void_p)
# It takes only ctypes' own pointers, or None. Declaring that would double the time of a call.
allreduce = _library.prodstream_python_allreduce

array_from_double = declare("python_from_double", None, c_void_p, c_int64, c_void_p)
array_from_text = declare("python_from_text", c_int64, c_void_p, c_int64, c_int64, c_void_p)
array_to_double = declare("python_to_double", None, c_void_p, c_int64, c_void_p)
array_divide = declare("python_divide", None, c_void_p, c_int64, CResult, c_void_p)
array_argmax = declare("python_argmax", c_int64, c_void_p, c_int64)
watch_world_queries = declare("python_watch_world_queries", None)
forget_world_queries = declare("python_forget_world_queries", None)
finalize_at_exit = declare("python_finalize_at_exit", None)
end_at_exit = declare("python_end_at_exit", None, c_void_p, c_void_p, c_char_p)
job_fail = declare("python_job_fail", c_int, c_void_p, c_char_p, c_int)
job_state = declare("python_job_state", c_int, c_void_p)


def check(status: int) -> None:
    """Raises what a prodstream_status stands for."""
    if status:
        raise {1: Error, 2: ValueError, 3: MemoryError}[status](from_c_text(last_error()))


def from_c_text(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def c_text(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} holds a null character")
    return text.encode(errors="surrogateescape")


def c_texts(texts: Sequence[str], what: str) -> Any:
    """An array of them, or None if there are none."""
    if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"{what} must be a list of strings")
    return (c_char_p * len(texts))(*map(c_text, texts)) if len(texts) else None


class Handle:
    """Owns an object of the library's, and frees it when nothing refers to it any more."""

    def __init__(self, free: Any) -> None:
        self.pointer = c_void_p()
        self._free = free

    def release(self) -> c_void_p:
        """Gives the object up, which stays usable until the process exits."""
        self._free = id
        return self.pointer

    def free(self) -> None:
        self._free(self.pointer)
        self.pointer.value = None

    __del__ = free
