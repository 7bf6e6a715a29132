"""What the package knows of its process: mpi4py, which may be loaded later, and process pools."""

import functools
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from . import _library as c


def handle_of(comm: Any) -> int:
    """An mpi4py communicator, as the library takes it."""
    from mpi4py import MPI  # Importing it starts MPI, which load() must not do.

    if not isinstance(comm, MPI.Comm):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    vendor = MPI.get_vendor()[0]
    if (vendor == "Open MPI") != bool(c.uses_open_mpi()):
        raise c.Error(f"mpi4py uses {vendor} and prodstream does not; build both with one MPI")
    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise c.Error("a communicator serves only between MPI.Init and MPI.Finalize")
    if comm == MPI.COMM_NULL or comm.Is_inter():
        raise ValueError("comm must be an intracommunicator that this rank belongs to")
    return int(comm.py2f())


def is_pool_worker() -> bool:
    """Whether multiprocessing has started this process, which then only looks like a rank."""
    multiprocessing = sys.modules.get("multiprocessing")
    return multiprocessing is not None and multiprocessing.parent_process() is not None


def is_among_ranks() -> bool:
    """Whether a launcher has started this process with others. It starts no MPI."""
    return not is_pool_worker() and c.launched_ranks() > 1


def _then(function: Callable[..., Any], action: Callable[[], None]) -> Callable[..., Any]:
    @functools.wraps(function)
    def both(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        action()
        return result

    return both


def _watch_mpi4py() -> None:
    """Lets the library see COMM_WORLD.size, but not the call that mpi4py 4 makes as MPI starts."""
    c.watch_world_queries()
    mpi = sys.modules["mpi4py.MPI"]
    if not mpi.Is_initialized():
        for name in ("Init", "Init_thread"):
            setattr(mpi, name, _then(getattr(mpi, name), c.forget_world_queries))


class _Mpi4pyFinder:
    """Watches an mpi4py that is imported later."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name != "mpi4py.MPI":
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None:
            loader: Any = spec.loader
            loader.exec_module = _then(loader.exec_module, _watch_mpi4py)
        return spec


if sys.modules.get("mpi4py.MPI") is not None:
    _watch_mpi4py()
else:
    sys.meta_path.insert(0, _Mpi4pyFinder())
