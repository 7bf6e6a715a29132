"""A scan as prodstream-worker's command line gives it, for the peers."""

import argparse
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def parse_axis(text: str) -> tuple[str, Array]:
    name, values = text.split("=")
    low, high, count = values.split(":") if ":" in values else (values, values, "1")
    return name, np.linspace(float(low), float(high), int(count))


class Scan:
    def __init__(self, words: Sequence[str]) -> None:
        parser = argparse.ArgumentParser()
        parser.add_argument("model", choices=["normal-mixture", "poisson"])
        parser.add_argument("--data", required=True)
        parser.add_argument("--column", required=True)
        parser.add_argument("--grid", action="append", type=parse_axis, required=True)
        options = parser.parse_args(words)
        self.model: str = options.model
        self.axes: dict[str, Array] = dict(options.grid)
        self.states = math.prod(len(axis) for axis in self.axes.values())

        with open(options.data) as file:
            names = file.readline().strip().replace('"', "").split(",")
            table = np.loadtxt(file, delimiter=",", ndmin=2)
        self.covariates = dict(zip(names, np.ascontiguousarray(table.T), strict=True))
        self.x: Array = self.covariates.pop(options.column)

    def parameters(self, states: NDArray[np.int64]) -> dict[str, Array]:
        indices = np.unravel_index(states, [len(axis) for axis in self.axes.values()])
        return {name: self.axes[name][at] for name, at in zip(self.axes, indices, strict=True)}

    def design(self) -> tuple[list[str], Array, Array, float]:
        """A Poisson regression's coefficients and matrix, and what its linear terms add up to."""
        matrix = np.array([np.ones_like(self.x), *self.covariates.values()])
        counts, repeats = np.unique(self.x, return_counts=True)
        constant = float(np.dot([math.lgamma(count + 1) for count in counts], repeats))
        return ["intercept", *self.covariates], matrix, matrix @ self.x, constant
