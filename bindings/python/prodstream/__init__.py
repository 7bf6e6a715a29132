"""Exact products of many doubles across MPI ranks. Importing this does not start MPI."""

from ._fitting.fit import Fit
from ._fitting.likelihood import Likelihood
from ._formula.formula import formula, integral
from ._formula.graph import RecordingError
from ._job.job import AggregatorInfo, Job
from ._job.server import Server
from ._job.stream import Stream
from ._library import VERSION as __version__
from ._library import Error
from ._model.run import run_model
from ._options import Fold, Gather, Op
from ._outcome import Outcome, Summary
from ._result import Result, Results
from ._scan.load import load, streams
from ._scan.scan import Best, Scan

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
