"""How a Python exception is told to the rest of the job."""

import abc
import contextlib
import enum
import sys
import traceback
from types import TracebackType
from typing import TypeVar

from . import _library as c
from ._library import Error

_Self = TypeVar("_Self")


def is_failure(error: BaseException) -> bool:
    """Whether it is more than a way to leave a block."""
    if isinstance(error, SystemExit):
        return error.code not in (None, 0)
    return not isinstance(error, GeneratorExit)


def cause_of(error: BaseException) -> str:
    """Its type and text. The library adds the rank."""
    kind = "prodstream.Error" if type(error) is Error else type(error).__name__
    return f"{kind}: {error}" if str(error) else kind


def print_traceback(error: BaseException) -> None:
    # In one write, so that the lines of several ranks do not mix.
    with contextlib.suppress(OSError, ValueError):
        sys.stderr.write("".join(traceback.format_exception(error)))


def flush_and_encode(cause: str) -> bytes:
    """`cause` for the library, which may end the process without flushing Python's output."""
    for output in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            output.flush()
    return cause.replace("\0", "\\0").encode(errors="backslashreplace")


class JobState(enum.IntEnum):
    active = 0
    finished = 1
    failed = 2


def state_of(job: c.Handle) -> JobState:
    return JobState(c.job_state(job.pointer))


class Scope(abc.ABC):
    """A `with` block that all workers leave together. The others are told of a failure in it."""

    _job: c.Handle
    #: Whether the other workers are inside one prodstream call for as long as the block lasts.
    _is_one_call = False

    @abc.abstractmethod
    def _leave(self) -> None: ...

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is not None and is_failure(error):
            cause = flush_and_encode(cause_of(error))
            if c.job_fail(self._job.pointer, cause, self._is_one_call):
                print_traceback(error)  # The process ends before Python could.
                c.job_abort(self._job.pointer, cause)
        # A failure has been raised already, but inside serve an optimiser may have swallowed it.
        elif self._is_one_call or state_of(self._job) != JobState.failed:
            self._leave()


class ServeScope(Scope):
    """The block of a serve. The other workers enter it only once the first has left it."""

    _is_one_call = True

    @abc.abstractmethod
    def _leads(self) -> bool: ...

    @abc.abstractmethod
    def _release(self) -> None:
        """Called on every worker, however the block has ended."""

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        try:
            if self._leads():
                super().__exit__(kind, error, trace)
        finally:
            self._release()
