"""What streams and rounds both say about a row: its operation, its outputs and its weights."""

import ctypes
from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from .. import _library as c
from .._arrays.host import address, int64, numbers, packed, require_shape
from .._options import Op

#: Each output's name, and this rank's width for it or (width, op).
Outputs = Mapping[str, int | tuple[int, Op | str]]


class RowOptions:
    """Checks them, and keeps a copy for the library to read."""

    def __init__(
        self,
        op: Op | str,
        outputs: Outputs | None,
        weights: ArrayLike | None,
        total_width: int | None,
    ) -> None:
        if outputs is not None and not (isinstance(outputs, Mapping) and outputs):
            raise TypeError("outputs must be a dict from one or more names to their widths")
        self.names = list(outputs or ())
        listed = [_output(name, given, Op(op)) for name, given in (outputs or {}).items()]
        self._outputs = (c.COutput * len(listed))(*listed) if listed else None
        self._op = listed[0].op if listed else Op(op).code
        self._total_width = int64(total_width or 0)
        self._weights = None if weights is None else packed(numbers(weights, "weights")).copy()

    def implied_width(self) -> int | None:
        if self._outputs is not None:
            return int(sum(output.width for output in self._outputs))
        return None if self._weights is None else self._weights.size

    def members(self, width: int) -> dict[str, Any]:
        """Those of the C options, for a row of this width. They last as long as this object."""
        if self._outputs is not None and self.implied_width() != width:
            raise ValueError(
                f"the outputs' widths add up to {self.implied_width()}, "
                f"but a row has {width} factors"
            )
        if self._weights is not None:
            require_shape(self._weights, (width,), "weights")
        return {
            "op": self._op,
            "outputs": self._outputs and ctypes.addressof(self._outputs),
            "output_count": len(self.names),
            "weights": None if self._weights is None else address(self._weights),
            "total_width": self._total_width,
        }


def _output(name: str, given: int | tuple[int, Op | str], usual: Op) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"an output's name must be a string, not {type(name).__name__}")
    width, op = given if isinstance(given, tuple) else (given, usual)
    return c.COutput(c.c_text(name), int64(width), Op(op).code)
