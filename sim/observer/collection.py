"""A scenario's columns: which there are, which hold values, and what nodes report for them."""

from functools import lru_cache

import numpy as np

from wsnlab.sim.observer.columns import ADDED, MEASUREMENTS, OBSERVED
from wsnlab.sim.observer.settings import Observer
from wsnlab.sim.records.columns import COLUMNS, Column
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.scenario.section import suggest


class Collection:
    """What an observer collects, with the features that sensing and plug-ins add.

    Attributes
    ----------
    columns
        Those of the records.
    known
        The names of those that a defence is given.
    needs
        For each column that can be collected, the measurements that it is made from.
    measurements
        What the nodes measure and report.
    uncollected, collected
        The features that are missing in every record, and the known columns that are not.
    """

    def __init__(self, observer: Observer, added: tuple[Feature, ...]) -> None:
        ideal, self.added = observer.kind == "ideal", added
        shipped, own = COLUMNS if ideal else OBSERVED, list[Column]()
        for feature in added:
            earlier = {
                c.name: c for c in (*shipped, *own) if c.role == "feature" or c.name == "head"
            }
            own += feature.columns(ideal, earlier)
        self.added_columns = tuple(own)
        label = next(place for place, column in enumerate(shipped) if column.role == "label")
        self.columns = (
            *shipped[:label],
            *(column for column in own if column.role == "feature"),
            *shipped[label:],
            *(column for column in own if column.role != "feature"),
        )
        self.known = tuple(c.name for c in self.columns if c.role in ("identifier", "feature"))
        self.needs = {c.name: c.needs for c in self.columns if c.role == "feature" or c.needs}
        wanted = self.needs if observer.features is None else observer.features
        for name in observer.features or ():
            if name not in self.needs:
                fix = suggest(name, self.needs).removesuffix(".")
                raise ValueError(f"observer: '{name}' is no feature. {fix}")
            if observer.kind == "base" and name != "head" and self.needs[name]:
                raise ValueError(
                    f"observer: {name} needs reports. Remove it, or use the kind watchdogs"
                )
        needed = {each for name in wanted for each in self.needs[name]}
        needed = needed if observer.kind == "watchdogs" else set()
        names = (*MEASUREMENTS, *(feature.name for feature in added))
        self.measurements = tuple(name for name in names if name in needed)
        self.uncollected = tuple(
            name
            for name, needs in self.needs.items()
            if name != "head" and not (name in wanted and needed.issuperset(needs))
        )
        self.collected = set(self.known) - set(self.uncollected)

    def reported_by(self, known_to: str) -> list[str]:
        """The added features that travel in the reports of nodes, or of witnesses."""
        return [
            f.name for f in self.added if f.known_to == known_to and f.name in self.measurements
        ]

    def prices(self, joules: np.ndarray) -> dict[str, float]:
        """By measurement, from the joules of each of `MEASUREMENTS`."""
        prices = dict(zip(MEASUREMENTS, joules.tolist(), strict=True))
        for known_to, measurement in ADDED.items():
            names = self.reported_by(known_to)
            prices |= {name: prices[measurement] / len(names) for name in names}
        return {name: prices[name] for name in self.measurements}


collection_of = lru_cache(maxsize=64)(Collection)
