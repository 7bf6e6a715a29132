"""Matches a model's parameters with the arguments of its function and of its prior.

An argument gets the parameter of its own name. The order counts only where the program has stated
one, and where no name says otherwise.
"""

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

Function = Callable[..., Any]


@dataclasses.dataclass(frozen=True)
class Match:
    """Both functions take the parameters by position, in the order of `names`."""

    names: list[str]
    function: Function  #: function(data, *parameters, **options); `data` is None if there is none.
    prior: Function | None  #: prior(*parameters)


def match(
    function: Function,
    prior: Function | None,
    given: Sequence[str],
    declared: Sequence[str] | None = None,
    has_data: bool = True,
) -> Match:
    """Raises TypeError if it cannot be known which argument is to get which parameter.

    `given` are the names that have values, and is empty if those are unknown. `declared` names the
    parameters in order. Without it the function's arguments name them, but for those that have a
    default and are not given.
    """
    if declared is not None:
        names, ordered = list(declared), True
        signature = _Signature.of(function, names)
        takes_data = has_data or signature.has_placeholder_for_data(names, renamed=True)
    else:
        signature = _Signature.of(function, given)
        takes_data = has_data or signature.has_placeholder_for_data(given)
        names, ordered = _parameters_of(signature, takes_data, given)
    signature = _Signature.of(function, names)
    own = signature.after_data() if takes_data else signature
    plans = own.plans("the model", names, ordered, renamed=declared is not None, takes_all=True)
    # Where *arguments come first, only a call can tell whether a placeholder is wanted.
    hidden = not has_data and not signature.positional and signature.takes_more_positions
    leads = [False, True] if hidden else [takes_data]
    calls = [plan.applied(function, 1, lead) for plan in plans for lead in leads]
    if prior is not None:
        # A prior may call the parameters what the model's function calls them.
        known = _Signature.of(prior, names).indexes(names)
        aliases = names if known else own.aliases(plans[0], names)
        plans = _Signature.of(prior, aliases).plans("the prior", aliases, ordered)
        prior = _first_accepted([plan.applied(prior, 0, False) for plan in plans])
    return Match(names, _first_accepted(calls), prior)


def needs_data(function: Function, given: Sequence[str]) -> bool:
    """Whether its first argument is something other than a parameter."""
    signature = _Signature.of(function, given)
    if signature.positional:
        return signature.positional[0].name not in signature.indexes(given)
    return signature.takes_more_positions


def options_of(function: Function, names: Sequence[str]) -> dict[str, int | float]:
    """Its keyword-only arguments that have a number as their default, and are not in `names`."""
    signature = _Signature.of(function, names)
    parameters = signature.indexes(names)
    return {
        each.name: each.default
        for each in signature.keyword_only
        if (type(each.default) is int or isinstance(each.default, float))
        and each.name not in parameters
    }


def _parameters_of(
    signature: "_Signature", takes_data: bool, given: Sequence[str]
) -> tuple[list[str], bool]:
    """The parameters' names, and whether their order is the function's own."""
    own = signature.after_data() if takes_data else signature
    found = own.indexes(given)
    names = [
        each.name
        for each in own.positional + own.keyword_only
        if _is_required(each) or each.name in found or (not given and each in own.positional)
    ]
    if takes_data and signature.positional and signature.positional[0].name in given:
        first = signature.positional[0].name
        if not names or any(name not in found for name in names):
            raise TypeError(f"the model's first argument takes the data, so it cannot be {first!r}")
    if not (own.takes_more_positions or own.takes_more_keywords):
        return names, True
    if not given and (own.takes_more_positions or not names):
        raise TypeError(
            "the model's arguments do not name its parameters; list them in parameters="
        )
    others = [name for index, name in enumerate(given) if index not in found.values()]
    return names + others, len(others) <= 1


@dataclasses.dataclass(frozen=True)
class _Plan:
    """Which of the parameters each argument of a call gets."""

    count: int
    positions: list[int | Parameter]  #: A parameter's index, or an argument left at its default.
    keywords: dict[str, int]

    def applied(self, function: Function, skipped: int, with_data: bool) -> Function:
        """`function`, for a call in which `skipped` values, none or the data, come first."""
        if self.positions == list(range(self.count)) and skipped == with_data:
            return function

        def call(*values: Any, **options: Any) -> Any:
            positions = [
                values[skipped + each] if isinstance(each, int) else each.default
                for each in self.positions
            ]
            options |= {name: values[skipped + index] for name, index in self.keywords.items()}
            return function(*values[:with_data], *positions, **options)

        return call


@dataclasses.dataclass(frozen=True)
class _Signature:
    positional: list[Parameter]
    keyword_only: list[Parameter]
    takes_more_positions: bool
    takes_more_keywords: bool
    is_opaque: bool  #: It is (*arguments, **keywords), as that of a plain wrapper is.

    @staticmethod
    def of(function: Function, names: Sequence[str]) -> "_Signature":
        """That of the wrapped function, unless the wrapper itself takes `names` by name."""
        outer = _Signature._read(function, follow_wrapped=False)
        by_name = outer.takes_more_keywords or outer.indexes(names)
        if names and by_name and not outer.takes_more_positions:
            return outer
        return _Signature._read(function, follow_wrapped=True)

    @staticmethod
    def _read(function: Function, follow_wrapped: bool) -> "_Signature":
        try:
            listed = inspect.signature(function, follow_wrapped=follow_wrapped).parameters.values()
        except ValueError:  # Some compiled functions have none.
            return _Signature([], [], True, False, False)
        kinds = [each.kind for each in listed]
        return _Signature(
            [each for each in listed if each.kind < Parameter.VAR_POSITIONAL],
            [each for each in listed if each.kind == Parameter.KEYWORD_ONLY],
            Parameter.VAR_POSITIONAL in kinds,
            Parameter.VAR_KEYWORD in kinds,
            kinds == [Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD],
        )

    def after_data(self) -> "_Signature":
        if not self.positional and not self.takes_more_positions:
            raise TypeError("the model needs a first, positional argument for the data")
        return dataclasses.replace(self, positional=self.positional[1:])

    def indexes(self, names: Sequence[str]) -> dict[str, int]:
        """Each argument that is among `names`, with its place there. Exact spellings go first."""
        arguments = [each.name for each in self.positional + self.keyword_only]
        found = {name: index for index, name in enumerate(names) if name in arguments}
        for index, name in enumerate(names):
            alike = [each for each in arguments if each.lower() == name.lower()]
            if len(alike) == 1:
                found.setdefault(alike[0], index)
        return found

    def has_placeholder_for_data(self, names: Sequence[str], renamed: bool = False) -> bool:
        """Whether a function that gets no data has a first argument for it all the same."""
        found = self.indexes(names)
        if not self.positional or self.positional[0].name in found:
            return False
        if self.takes_more_positions or self.takes_more_keywords:
            return True
        if renamed:
            return len(self.positional) + len(self.keyword_only) > len(names) and (
                bool(found) or len(self.positional) > len(names)
            )
        return bool(found) or len(self.positional) > 1

    def aliases(self, plan: _Plan, names: Sequence[str]) -> list[str]:
        """What the function calls each parameter."""
        pairs = zip(plan.positions, self.positional, strict=False)
        own = {index: each.name for index, each in pairs if isinstance(index, int)}
        return [own.get(index, name) for index, name in enumerate(names)]

    def plans(
        self,
        who: str,
        names: Sequence[str],
        ordered: bool,
        renamed: bool = False,
        takes_all: bool = False,
    ) -> list[_Plan]:
        """One way to call it. An opaque function may have two, to be tried in turn."""
        count, found = len(names), self.indexes(names)
        keywords = {each.name: found[each.name] for each in self.keyword_only if each.name in found}
        in_order = [index for index in range(count) if index not in keywords.values()]
        by_position = _Plan(count, [*in_order], keywords)
        if self.is_opaque:
            by_name = _Plan(count, [], {name: index for index, name in enumerate(names)})
            return [by_name, by_position] if ordered else [by_name]

        def refusal(cause: str) -> TypeError:
            return TypeError(f"{who} {cause}; the parameters are: {', '.join(names)}")

        strangers = [
            each
            for each in self.positional + self.keyword_only
            if _is_required(each) and each.name not in found
        ]
        others = [index for index in range(count) if index not in found.values()]
        # By position, the arguments that name a parameter must get that one all the same.
        filled = self.positional[: len(in_order)]
        fits = (
            (len(filled) == len(in_order) or self.takes_more_positions)
            and all(each in filled for each in strangers)
            and all(
                in_order[place : place + 1] == [found[each.name]]
                for place, each in enumerate(self.positional)
                if each.name in found
            )
        )
        if fits and (renamed or (ordered and not found and not self.takes_more_keywords)):
            return [by_position]
        if strangers:
            used = [each for each in strangers if not each.name.startswith("_")]
            if fits and ordered and len(strangers) == len(others) and (len(used) <= 1 or not found):
                return [by_position]
            raise refusal(
                f"has the argument {(used or strangers)[0].name!r}, which is no parameter"
            )

        positions: list[int | Parameter] = [found.get(each.name, each) for each in self.positional]
        if self.takes_more_keywords:
            keywords |= {names[index]: index for index in others}
        elif self.takes_more_positions and others:
            if not ordered:
                raise refusal(
                    "takes *arguments, whose order is unknown. List the parameters in that order "
                    "in parameters=, or use functools.wraps in its wrapper"
                )
            return [_Plan(count, [*positions, *others], keywords)]
        elif others and (takes_all or not found):
            raise refusal(f"has no argument for {names[others[0]]!r}")
        while positions and isinstance(positions[-1], Parameter):
            positions.pop()
        return [_Plan(count, positions, keywords)]


def _is_required(argument: Parameter) -> bool:
    return argument.default is Parameter.empty


def _first_accepted(calls: list[Function]) -> Function:
    """Keeps to the first of these ways to call one function that raises no TypeError."""
    if len(calls) == 1:
        return calls[0]

    def call(*values: Any, **options: Any) -> Any:
        try:
            answer = calls[0](*values, **options)
        except TypeError:
            for other in calls[1:]:
                with contextlib.suppress(TypeError):
                    answer = other(*values, **options)
                    calls[:] = [other]
                    return answer
            raise
        del calls[1:]
        return answer

    return call
