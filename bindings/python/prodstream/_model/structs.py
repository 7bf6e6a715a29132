"""The structs and functions of function_model.cpp."""

import ctypes
import enum
from collections.abc import Iterable, Sequence
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Any

from .._library import c_text, declare, mirrors


class Columns(enum.IntEnum):
    none = 0
    one = 1
    all = 2


class Ranks(enum.IntEnum):
    world = 0
    given = 1
    alone = 2


class Status(enum.IntEnum):
    interrupted = 0
    done = 1
    raised = 2  # The function raised an exception, which may be one state's fault.
    misused = 3


class CList(Structure):
    _fields_ = (("items", c_void_p), ("count", c_int64))

    @classmethod
    def of(cls, kind: Any, items: Sequence[Any]) -> "CList":
        """Through cast(), the list keeps its items alive."""
        return cls(ctypes.cast((kind * len(items))(*items), c_void_p), len(items))

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "CList":
        return cls.of(c_char_p, [c_text(text) for text in texts])


@mirrors("model_option")
class CModelOption(Structure):
    _fields_ = (("name", c_char_p), ("integer", POINTER(c_int64)), ("real", POINTER(c_double)))


@mirrors("named_bytes")
class CNamedBytes(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("layout", c_char_p),
        ("rows", c_int64),
        ("bytes", c_void_p),
        ("size", c_int64),
    )


@mirrors("named_op")
class CNamedOp(Structure):
    _fields_ = (("name", c_char_p), ("op", c_int))


@mirrors("reply")
class CReply(Structure):
    _fields_ = (
        ("status", c_int),
        ("cause", c_char_p),
        ("names", CList),
        ("parts", POINTER(c_int64)),
        ("on_device", c_void_p),
        ("priors", c_void_p),
        ("powers", c_void_p),
    )


ParametersCallback = CFUNCTYPE(None, POINTER(c_char_p), c_int64)
LoadCallback = CFUNCTYPE(None, POINTER(c_void_p), c_int64, c_int64, c_void_p)
FillCallback = CFUNCTYPE(None, c_int64, c_void_p, c_int)


@mirrors("call")
class CCall(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("stream", c_char_p),
        ("columns", c_int),
        ("splittable", c_int),
        ("comm", c_int),
        ("ranks", c_int),
        ("column_names", CList),
        ("outputs", CList),
        ("options", CList),
        ("data", CList),
        ("states", CList),
        ("words", CList),
        ("job_words", CList),
        ("reply", POINTER(CReply)),
        ("formula", c_void_p),
        ("parameters", ParametersCallback),
        ("load", LoadCallback),
        ("fill", FillCallback),
    )


@mirrors("stored")
class CStored(Structure):
    _fields_ = (
        ("output", c_char_p),
        ("name", c_char_p),
        ("states", c_int64),
        ("best_state", c_int64),
        ("best_log_abs", c_double),
    )


run_model = declare("python_run_model", c_int, POINTER(CCall), POINTER(CStored))
free_shard = declare("python_free_shard", None, c_void_p)
