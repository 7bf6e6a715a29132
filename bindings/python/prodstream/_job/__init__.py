"""A job, with its streams, rounds and servers. Stored pickles look for the names below here."""

from .job import AggregatorInfo, Job

__all__ = ["AggregatorInfo", "Job"]
