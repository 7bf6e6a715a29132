"""Runs measurements in processes of their own, which compile together and are timed in turn."""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn


def run_side_by_side(measure: Callable[..., None], cases: Sequence[Sequence[Any]]) -> NoReturn:
    """measure(*case, ready, turn) waits at the barrier `ready`, and then takes the lock `turn`."""
    shared = multiprocessing.Barrier(len(cases)), multiprocessing.Lock()
    processes = [multiprocessing.Process(target=measure, args=(*case, *shared)) for case in cases]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    sys.exit(any(process.exitcode for process in processes))
