"""A worker's place in a job."""

from __future__ import annotations

import atexit
import ctypes
import dataclasses
import functools
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, overload

from numpy.typing import ArrayLike

from .. import _library as c
from .._arrays.host import int64
from .._failure import JobState, Scope, cause_of, flush_and_encode, state_of
from .._fitting.likelihood import Likelihood
from .._fitting.serving import Serving
from .._options import Fold, Gather, Op
from .._process import handle_of
from .rounds import Rounds
from .row_options import Outputs, RowOptions
from .server import Server, Terms
from .stream import Stream

if TYPE_CHECKING:
    from mpi4py import MPI

_OPEN_ENDED = 2**63 - 1

# The unfinished jobs and the latest one. The garbage collector must not finish a job, and an
# exception after finish() still has to end the ranks that wait for this one.
_jobs: list[Job] = []


@dataclasses.dataclass(frozen=True)
class AggregatorInfo:
    rank: int  #: In the communicator that the Job was given; -1 if none was launched.
    host: str
    gpu: str  #: Empty if it reduces on the CPU.


class Job(Rounds, Scope):
    """A worker's place in a job. Use it from one thread at a time.

    An exception that leaves the `with` block of the job or of a stream ends the job, and the
    finished states are kept. The other workers get an Error with its type, text and rank, and
    another job may follow. If they cannot be told, every process is ended.
    """

    def __init__(
        self,
        comm: MPI.Intracomm,
        output: str | os.PathLike[str] | None = None,
        *,
        resume: bool = False,
        overwrite: bool = False,
        device: str | None = None,
        memory: int | str | None = None,
        arguments: Sequence[str] = (),
        quiet: bool = False,
    ) -> None:
        """Collective over `comm`, which is MPI.COMM_WORLD if an aggregator is launched.

        If none is, the first worker hosts one. The options are those of prodstream-aggregator, and
        `arguments` holds any others, word by word. A launched aggregator's own options win.
        """
        comm_handle = handle_of(comm)
        options = c.CJobOptions(
            output=c.c_text(os.fsdecode(output or "")),
            resume=bool(resume),
            overwrite=bool(overwrite),
            device=c.c_text(device or ""),
            memory=c.c_text("" if memory is None else str(memory)),
            arguments=c.c_texts(arguments, "arguments"),
            argument_count=len(arguments),
            quiet=bool(quiet),
        )
        super().__init__(c.Handle(c.job_free))
        c.check(
            c.job_create(comm_handle, ctypes.byref(options), ctypes.byref(self._handle.pointer))
        )
        self._stream: Stream | None = None
        self._job = self._handle
        _jobs[:] = [*(job for job in _jobs if state_of(job._handle) == JobState.active), self]

    def workers(self) -> MPI.Intracomm:
        """All ranks but the aggregator, in rank order. Use it wherever MPI.COMM_WORLD stood."""
        from mpi4py import MPI

        comm: MPI.Intracomm = _owned_comm()(MPI.Comm.f2py(c.job_workers(self._handle.pointer)))
        vars(comm)["owner"] = self._handle
        return comm

    def aggregator(self) -> AggregatorInfo:
        info = c.CAggregatorInfo()
        c.check(c.job_aggregator(self._handle.pointer, ctypes.byref(info)))
        return AggregatorInfo(info.rank, c.from_c_text(info.host), c.from_c_text(info.gpu))

    def open(
        self,
        name: str = "scan",
        *,
        states: int | None = None,
        width: int | None = None,
        op: Op | str = Op.product,
        fold: Fold | str = Fold.automatic,
        gather: Gather | str = Gather.none,
        total_width: int | None = None,
        key: str = "",
        outputs: Outputs | None = None,
        weights: ArrayLike | None = None,
        parameters: Sequence[str] | None = None,
        random: bool = False,
    ) -> Stream:
        """Collective. All workers give the same options, but for the widths and the weights.

        Without `states`, the stream ends where it is closed. Outputs or weights imply the width.
        With `total_width`, the widths must add up to it. `parameters` names the values that are
        pushed with each state. A resume must match `key`, and unless the factors are `random` it
        compares a few stored states too.
        """
        rows = RowOptions(op, outputs, weights, total_width)
        width = rows.implied_width() if width is None else width
        if width is None:
            raise TypeError("open() needs this rank's width, or its outputs or weights")
        parameters = () if parameters is None else parameters
        options = c.CStreamOptions(
            name=c.c_text(name),
            states=_OPEN_ENDED if states is None else int64(states),
            width=int64(width),
            fold=Fold("automatic" if fold == "auto" else fold).code,
            gather=Gather(gather).code,
            key=c.c_text(key),
            parameters=c.c_texts(parameters, "parameters"),
            parameter_count=len(parameters),
            random=bool(random),
            **rows.members(width),
        )
        handle = c.Handle(c.stream_free)
        c.check(
            c.job_open(self._handle.pointer, ctypes.byref(options), ctypes.byref(handle.pointer))
        )
        self._stream = Stream(handle, options.width, rows.names, list(parameters), self._handle)
        return self._stream

    @overload
    def serve(self, terms: Likelihood) -> Serving[Likelihood]: ...

    @overload
    def serve(
        self,
        terms: Terms,
        op: Op | str = ...,
        *,
        outputs: Outputs | None = ...,
        weights: ArrayLike | None = ...,
        total_width: int | None = ...,
        random: bool = ...,
    ) -> Server: ...

    def serve(
        self,
        terms: Terms | Likelihood,
        op: Op | str = Op.product,
        *,
        outputs: Outputs | None = None,
        weights: ArrayLike | None = None,
        total_width: int | None = None,
        random: bool = False,
    ) -> Server | Serving[Likelihood]:
        """For `with job.serve(terms) as loglike:`, on all workers.

        The first worker gets a function of points. The others evaluate those until it leaves the
        block, and then get None. terms(points) takes a (states, parameters) array, and returns this
        rank's (states, width) rows. An exception in it is raised on that worker, and an Error
        on the others. Unless the terms are `random`, a few points are evaluated again and compared.

        For a Likelihood that was made with this job, the first worker gets that likelihood.
        """
        if isinstance(terms, Likelihood):
            if Op(op) != Op.product or any(
                each is not None for each in (outputs, weights, total_width)
            ):
                raise TypeError("serve takes no options with a Likelihood, which has its own")
            return Serving(self._handle, terms._objective, terms)
        return Server(self._handle, terms, RowOptions(op, outputs, weights, total_width), random)

    def finish(self) -> None:
        """Closes a stream that is still open, and waits for the results file. Collective."""
        if self._stream is not None:
            self._stream.close()
            self._stream = None
        c.check(c.job_finish(self._handle.pointer))

    def abort(self, cause: str) -> NoReturn:
        """Ends the whole job from this rank alone. The aggregator logs `cause`."""
        c.job_abort(self._handle.pointer, flush_and_encode(str(cause)))
        raise AssertionError("prodstream_job_abort returned")

    def _leave(self) -> None:
        self.finish()


@atexit.register  # From the import on, since reading the inputs may fail before there is a Job.
def _end_jobs_at_exit() -> None:
    """A rank that failed must not wait in MPI.Finalize for ranks that wait for it."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not mpi.Is_initialized() or mpi.Is_finalized():
        return
    # A test runner or a prompt may have dealt with this exception. So the library decides, once it
    # knows the exit status.
    uncaught = getattr(sys, "last_value", None)
    cause = flush_and_encode("" if uncaught is None else cause_of(uncaught))
    if uncaught is None and {state_of(job._handle) for job in _jobs} == {JobState.finished}:
        return
    c.finalize_at_exit()
    for job in _jobs:
        stream = job._stream._release() if job._stream is not None else None
        c.end_at_exit(job._handle.release(), stream, cause)


@functools.cache
def _owned_comm() -> Any:
    """A communicator class that takes attributes, so that one can keep its job alive."""
    from mpi4py import MPI

    return type("Intracomm", (MPI.Intracomm,), {})
