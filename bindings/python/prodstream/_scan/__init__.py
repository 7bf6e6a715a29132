"""Stored scans, and their readers. Stored pickles look for the names below here."""

from .scan import Best, Scan, StoredOutput

__all__ = ["Best", "Scan", "StoredOutput"]
