"""A likelihood as iminuit wants it."""

from typing import Any

import numpy as np

from .._arrays.host import Doubles
from .objective import Depth, Objective


class Cost:
    """-ln L, less its value at the start. Minuit's tests grow lax with the size of its cost."""

    errordef = 0.5
    has_grad = True

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._offset = objective.evaluate(Depth.value, objective.ranges[:, 0].copy())[0]
        limits = [(low, high) for _, low, high in objective.ranges.tolist()]
        self._parameters = dict(zip(objective.layout.names, limits, strict=True))

    def __call__(self, *values: Any) -> float:
        value, remainder = self._evaluate(Depth.value, values)
        return float((self._offset - value) - remainder)

    def grad(self, *values: Any) -> Doubles:
        return -self._evaluate(Depth.gradient, values)[2:]

    def _evaluate(self, depth: Depth, values: tuple[Any, ...]) -> Doubles:
        point = np.array(values, np.float64).reshape(self._objective.size)
        return self._objective.evaluate(depth, point)
