"""What a stream gives back."""

import dataclasses
import functools

from ._result import Result, Results


@dataclasses.dataclass(frozen=True)
class Summary:
    """A stream in brief, the same on every worker. It skips NaN states."""

    states: int
    best_state: int  #: The first state with the largest result; -1 if there is none.
    best: Result
    total: Result  #: The sum over states.
    zeros: int
    infinities: int
    nans: int
    seconds: float


@dataclasses.dataclass(frozen=True)
class Outcome:
    summary: Summary
    results: Results  #: One a state where `gather` asks for them, and else empty.

    @functools.cached_property
    def outputs(self) -> dict[str, Results]:
        """The same for each output that has a name. `results` and `summary` are of the first."""
        return self.results.outputs
