"""Where a likelihood's parameters, some of them vectors, lie in a flat point."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.host import Doubles, numbers


class Layout:
    def __init__(self, lengths: Mapping[str, int | None]) -> None:
        """A parameter that is one number has no length."""
        self.lengths = dict(lengths)
        self.names: list[str] = []
        self._places: dict[str, int | slice] = {}
        for name, length in lengths.items():
            first = len(self.names)
            self.names += [name] if length is None else [f"{name}[{i}]" for i in range(length)]
            self._places[name] = slice(first, len(self.names))
        self._places |= {name: place for place, name in enumerate(self.names)}

    def __add__(self, other: "Layout") -> "Layout":
        for name, length in other.lengths.items():
            if self.lengths.get(name, length) != length:
                raise ValueError(f"the two likelihoods give {name!r} different lengths")
        return Layout(self.lengths | other.lengths)

    def place(self, name: str) -> int | slice:
        """Of a parameter, or of one element such as "beta[0]"."""
        if name not in self._places:
            raise ValueError(f"there is no parameter {name!r}, only {', '.join(self.lengths)}")
        return self._places[name]

    def index(self, name: str) -> int:
        place = self.place(name)
        if isinstance(place, slice):
            raise ValueError(f"{name!r} is a vector; name one element, such as '{name}[0]'")
        return place

    def assign(self, point: Doubles, values: Mapping[str, Any], what: str) -> None:
        for name, value in values.items():
            given, place = numbers(value, f"{what}[{name!r}]"), self.place(name)
            if given.ndim and given.shape != point[place].shape:
                raise ValueError(f"{what}[{name!r}] must have the shape {point[place].shape}")
            point[place] = given

    def by_name(self, point: NDArray[Any]) -> dict[str, Any]:
        return {
            name: point.item(self.index(name)) if length is None else point[self.place(name)]
            for name, length in self.lengths.items()
        }

    def ranges(self, start: Mapping[str, Any], bounds: Mapping[str, Any]) -> Doubles:
        """A row of start, low and high for each parameter."""
        ranges = np.tile([np.nan, -np.inf, np.inf], (len(self.names), 1))
        self.assign(ranges[:, 0], start, "start")
        for name, pair in bounds.items():
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise ValueError(
                    f"bounds[{name!r}] must be (low, high), either of which may be None"
                )
            self.place(name)
            for column, bound in enumerate(pair, 1):
                self.assign(ranges[:, column], {} if bound is None else {name: bound}, "bounds")
        return ranges
