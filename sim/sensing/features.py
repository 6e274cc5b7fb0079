"""The columns that records gain when readings have values."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.round.state import Round

IN_EVENT = 0.1  # of an event's peak
FOLLOWING = 0.1  # of the tolerance: the most that a node's usual offset moves in a round


class _Witnessed(Feature):
    known_to, part = "witnesses", ""

    def measure(self, round: Round) -> np.ndarray:
        return round.readings.received[self.part]

    def claim(self, round: Round) -> np.ndarray:
        return round.readings.unaltered[self.part]


class Reading(_Witnessed):
    name, part = "reading", "mean"
    meaning = "Mean of its readings that its head took in; of a head, its aggregates that arrived"


class Spread(_Witnessed):
    name, part = "reading_spread", "spread"
    meaning = "Standard deviation of those"


class Gap(_Witnessed):
    name, part = "reading_gap", "gap"
    meaning = "Its `reading` less its cluster's median; of a head, less its watchdogs' own"


class _AgainstItsPast(Feature):
    """A member's offset from the median of all members, less the offset expected of it."""

    known_to, uses, most_change = "base", ("is_ch", "reading"), np.inf

    def derive(self, records: Mapping[str, np.ndarray], memory: dict[str, Any]) -> np.ndarray:
        own = np.where(records["is_ch"] == 1, np.nan, records["reading"]).astype(float)
        expected = memory.get("expected", ())
        if len(expected) < len(own):  # at first, and if there are new names
            expected = memory["expected"] = np.append(
                expected, [np.nan] * (len(own) - len(expected))
            )
        _against_expected(own, np.sort(own), expected, self.most_change)
        return own


@kernel
def _against_expected(
    values: np.ndarray, ordered: np.ndarray, expected: np.ndarray, most_change: float
) -> None:
    """Replace each value by its change. NaN comes last in `ordered`."""
    known = len(ordered)
    while known and math.isnan(ordered[known - 1]):
        known -= 1
    for name in range(len(values)):
        offset = values[name] - ordered[known // 2]
        if math.isnan(expected[name]):
            expected[name] = offset
        values[name] = change = offset - expected[name]
        if not math.isnan(change):
            expected[name] += min(max(change, -most_change), most_change)


class Step(_AgainstItsPast):
    name = "reading_step"
    meaning = "How much a member's offset from all members' median changed since it was last known"


class Shift(_AgainstItsPast):
    name = "reading_shift"
    meaning = "That offset less its usual one, which follows by a tenth of `tolerance` a round"


class FieldValue(Feature):
    name, known_to, meaning = "field_value", "nobody", "Mean of the field where it stands"

    def measure(self, round: Round) -> np.ndarray:
        return round.readings.true.sum(axis=1) / len(round.readings.times)


class InEvent(Feature):
    name, known_to = "in_event", "nobody"
    meaning = "1 if a real event adds a tenth of `event_size` or more where it stands"

    def measure(self, round: Round) -> np.ndarray:
        return round.readings.event.max(axis=1) >= IN_EVENT


class Spoilt(Feature):
    name, known_to, unit = "readings_spoilt", "nobody", "readings"
    meaning = "Its delivered readings whose aggregate was falsified"

    def measure(self, round: Round) -> np.ndarray:
        return round.tally["readings_spoilt"]


@cache
def reading_features(unit: str, tolerance: float) -> tuple[Feature, ...]:
    """In the order in which they are worked out."""
    shift = Shift()
    shift.most_change = FOLLOWING * tolerance
    valued = (Reading(), Spread(), Gap(), Step(), shift, FieldValue())
    for feature in valued:
        feature.unit = unit
    return (*valued, InEvent(), Spoilt())
