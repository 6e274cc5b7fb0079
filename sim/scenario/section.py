"""What every part of a scenario is built from: strict settings and their value types."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

Number = Annotated[float, Field(strict=True)]
Share = Annotated[Number, Field(ge=0, le=1)]
Amount = Annotated[Number, Field(ge=0, le=1e9)]
Positive = Annotated[Number, Field(gt=0, le=1e9)]
Decibels = Annotated[Number, Field(ge=0, le=60)]
Whole = Annotated[int, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]
Coordinate = Annotated[Number, Field(ge=-1e9, le=1e9)]
Point = tuple[Coordinate, Coordinate]


class ScenarioError(ValueError):
    """A scenario that cannot be run. The message names the key and the fix."""


class Section(BaseModel):
    """A table of a scenario file. Unknown keys are refused, and values cannot change."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Plugin(Section):
    """Settings that also say what to do with them: an attack, a protocol or a defence."""

    kind: ClassVar[str]
    needs_sensing: ClassVar[bool] = False  # it uses the values of readings
    # The keys that a search may change: each one's lowest and highest number, or its choices.
    ranges: ClassVar[Mapping[str, tuple[Any, ...]] | None] = None


def suggest(wrong: object, choices: Iterable[str]) -> str:
    """The fix for a misspelt name."""
    names = list(choices)
    close = get_close_matches(str(wrong).lower(), names, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(names)}."
