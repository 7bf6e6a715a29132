"""Exact products of many doubles across MPI ranks. Importing this does not start MPI."""

from ._fitting.fit import Fit
from ._fitting.likelihood import Likelihood
from ._formula import formula, integral
from ._graph import RecordingError
from ._job import AggregatorInfo, Job
from ._library import VERSION as __version__
from ._library import Error
from ._load import load, streams
from ._model import run_model
from ._options import Fold, Gather, Op
from ._outcome import Outcome, Summary
from ._result import Result, Results
from ._scan import Best, Scan
from ._server import Server
from ._stream import Stream

__all__ = [
    "AggregatorInfo",
    "Best",
    "Error",
    "Fit",
    "Fold",
    "Gather",
    "Job",
    "Likelihood",
    "Op",
    "Outcome",
    "RecordingError",
    "Result",
    "Results",
    "Scan",
    "Server",
    "Stream",
    "Summary",
    "__version__",
    "formula",
    "integral",
    "load",
    "run_model",
    "streams",
]
