"""The pictures of `python -m prodstream plot`."""
