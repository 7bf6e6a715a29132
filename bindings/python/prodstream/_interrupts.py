"""Lets Ctrl-C end a long call of the library."""

import itertools
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, c_int
from typing import Any

from ._library import check

Poll: Callable[..., Any] = CFUNCTYPE(c_int)


def poll(failures: list[BaseException]) -> Any:
    """A callback that gives 0 once a signal's handler has raised, and adds that to `failures`."""
    polls = _polls(failures)
    next(polls)
    return Poll(polls.__next__)


def interruptibly(call: Callable[[Any], int]) -> None:
    """Makes a call of the library, which takes a poll and gives a status."""
    failures: list[BaseException] = []
    status = call(poll(failures))
    if failures:
        raise failures[0]
    check(status)


def _polls(failures: list[BaseException]) -> Iterator[bool]:
    """Python runs signal handlers as soon as it is called. A generator is in its `try` by then."""
    try:
        while True:
            yield True
    except GeneratorExit:
        raise
    except BaseException as error:
        failures.append(error)
    yield from itertools.repeat(False)
