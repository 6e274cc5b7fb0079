"""From an optimiser's numbers, each from 0 to 1, to a plug-in's settings and back."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

from wsnlab.detect.optimisers import Optimiser
from wsnlab.sim import ScenarioError
from wsnlab.sim.scenario.section import Plugin, suggest

Range = tuple[Any, ...]
"""The lowest and the highest number, or else the choices."""

MARGIN = 0.15  # so much at each end gives the end itself, where a worst case often lies
WIDE = 20  # a range whose ends differ by this factor is searched on a logarithmic scale
POPULATION = 8


def ranges_of(plugin: type[Plugin], base: type[Plugin]) -> dict[str, Range]:
    """Those that it declares. Else its own keys that are choices, or numbers with both bounds."""
    fields = plugin.model_fields
    if plugin.ranges is not None:
        for name, span in plugin.ranges.items():
            if name not in fields:
                fix = suggest(name, fields)
                raise ScenarioError(f"{plugin.kind}: `ranges` names '{name}', no key of it. {fix}")
            if not isinstance(span, tuple | list) or not span:
                raise ScenarioError(
                    f"{plugin.kind}: the range of {name} must be (lowest, highest)."
                )
    found: dict[str, Range] = {}
    for name in plugin.ranges if plugin.ranges is not None else fields.keys() - base.model_fields:
        kind = fields[name].annotation
        span = tuple(plugin.ranges[name]) if plugin.ranges else _own_range(kind, fields[name])
        if span:  # two choices are given twice, so that they do not pass for the ends of a range
            found[name] = span * 2 if get_origin(kind) is Literal and _is_numbers(span) else span
    return {name: found[name] for name in plugin.ranges or fields if name in found}


def _own_range(kind: Any, field: FieldInfo) -> Range:
    """What a key's type allows, or nothing if that has no end."""
    if kind is bool or get_origin(kind) is Literal:
        return get_args(kind) or (False, True)
    try:
        schema = TypeAdapter(Annotated[kind, field]).json_schema()
    except PydanticUserError:  # a type of the user's own
        return ()
    limits = schema.get("anyOf", [schema])[0]  # it may be optional
    low = limits.get("minimum", limits.get("exclusiveMinimum"))
    high = limits.get("maximum", limits.get("exclusiveMaximum"))
    number = int if limits.get("type") == "integer" else float
    return () if low is None or high is None else (number(low), number(high))


def settings_at(ranges: Mapping[str, Range], position: np.ndarray) -> dict[str, Any]:
    """A value for each key. Numbers are rounded to three digits, so that a file stays readable."""
    return {
        name: _value(span, at) for (name, span), at in zip(ranges.items(), position, strict=True)
    }


def position_of(ranges: Mapping[str, Range], settings: Mapping[str, Any]) -> np.ndarray:
    """Where `settings_at` gives these settings, or the nearest that it can."""
    position = []
    for name, span in ranges.items():
        if not _is_numbers(span) or settings[name] is None:
            place = span.index(settings[name]) if settings[name] in span else 0
            position.append((place + 0.5) / len(span))
            continue
        low, high, value = map(_scale(span)[0], (*span, np.clip(settings[name], *sorted(span))))
        position.append(MARGIN + (1 - 2 * MARGIN) * (value - low) / (high - low or 1))
    return np.array(position)


class Neighbourhood:
    """An optimiser, in a box of this `width` around a position."""

    def __init__(
        self,
        kind: type[Optimiser],
        centre: np.ndarray,
        width: float,
        budget: int,
        seed: Sequence[int],
    ) -> None:
        number = int(np.random.default_rng(seed).integers(2**31))
        population = int(np.clip(budget // 2, 4, POPULATION))
        self.optimiser = kind(len(centre), budget, population=population, seed=number)
        self._centre, self._width = centre, width

    def ask(self) -> np.ndarray:
        return (self._centre + self._width * (self.optimiser.ask() - 0.5)).clip(0, 1)


def _is_numbers(span: Range) -> bool:
    return len(span) == 2 and all(type(end) in (int, float) for end in span)


def _scale(span: Range) -> tuple[Callable[[float], float], Callable[[float], float]]:
    return (math.log, math.exp) if 0 < WIDE * span[0] <= span[1] else (float, float)


def _value(span: Range, at: float) -> Any:
    if not _is_numbers(span):
        return span[min(int(at * len(span)), len(span) - 1)]
    (there, back), share = _scale(span), np.clip((at - MARGIN) / (1 - 2 * MARGIN), 0, 1)
    value = back(there(span[0]) + share * (there(span[1]) - there(span[0])))
    whole = all(type(end) is int for end in span)
    return round(value) if whole else float(np.clip(float(f"{value:.3g}"), *sorted(span)))
