"""The values of added features in each round: as they were, and as the base came to know them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from wsnlab.sim.observer.collection import Collection
from wsnlab.sim.observer.ideal import RECORD, ROUND, SPREAD, record_exactly
from wsnlab.sim.observer.observation import Observation
from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.records.blocks import TRUE, Columns
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.round.state import Round


class AddedFeatures:
    """After `observe`, `values` has a row for each of `names`, and a column for each identity."""

    def __init__(self, collection: Collection, observation: Observation | None) -> None:
        self._collection, self._observation = collection, observation
        ideal, added = observation is None, collection.added
        self.names = [column.name for feature in added for column in feature.columns(ideal)]
        self._memory: dict[str, dict[str, Any]] = {feature.name: {} for feature in added}

    def observe(self, round: Round) -> None:
        """Work out the values of a round that has ended."""
        size, owner, reported = round.network.size, round.network.names.owner, {}
        self.values = np.full((len(self.names), len(owner)), np.nan, np.float32)
        rows = dict(zip(self.names, self.values, strict=True))
        records = _Known(round, self._collection, self._observation, rows)
        for feature in sorted(self._collection.added, key=lambda each: each.known_to == "base"):
            name, known_to = feature.name, feature.known_to
            collected = name not in self._collection.uncollected
            if known_to == "base":
                if collected:
                    derived = _asked(feature, "derive", records.size, records, self._memory[name])
                    rows[name][: records.size] = derived
                continue
            exact = _asked(feature, "measure", size, round)
            rows.get(TRUE + name, rows[name])[:size] = exact
            if self._observation and known_to != "nobody" and collected:
                if known_to not in reported:
                    reported[known_to] = REPORTED[known_to](round, self._observation)
                arrived, false = reported[known_to]
                if false is not None and type(feature).claim is not Feature.claim:
                    exact = np.where(false, _asked(feature, "claim", size, round), exact)
                np.copyto(rows[name], exact[owner], where=arrived)
        self.values[np.isinf(self.values)] = np.nan  # a ratio of nothing


def _asked(feature: Feature, hook: str, size: int, *given: Any) -> np.ndarray:
    try:
        values = np.asarray(getattr(feature, hook)(*given))
        if values.shape != (size,) or values.dtype.kind not in "biuf":
            raise ValueError(f"it must return {size} numbers, one a node, not {values!r:.40}")
    except Exception as error:
        raise blaming(feature, hook, error) from error
    return values


def _by_itself(round: Round, observation: Observation) -> tuple[np.ndarray, np.ndarray | None]:
    """Whether each name's value arrived, and whether each node's is a lie, if any is."""
    false = round.network.rows["disguised"][:BASE] & (round.tally["label"] > 0)
    return observation.known["reported"] > 0, false if false.any() else None


def _by_witnesses(round: Round, observation: Observation) -> tuple[np.ndarray, np.ndarray | None]:
    """The witness of a node without a head is the base."""
    known, reports, tally = observation.known, observation.reports, round.tally
    told = reports.testimonies[: reports.desk["testimonies"].item()]
    witness, head, network = told["name"], told["head"], round.network
    watchdogs = np.bincount(head, witness != head, len(known))
    headless = (known["head"] == BASE) & (known["packets_arrived"] > 0)
    arrived, covers = (known["send_code"] > 0) | (watchdogs > 0) | headless, network.rows["covers"]
    if not covers.any():
        return arrived, None
    liars = round.total(head, (witness != head) & covers[network.names.owner[witness]])
    false = np.where(tally["member"], covers[tally["head"]], 2 * liars > watchdogs[: network.size])
    return arrived, false & network.rows["compromised"][:BASE]


REPORTED: dict[str, Callable[..., Any]] = {"node": _by_itself, "witnesses": _by_witnesses}


class _Known(Mapping[str, np.ndarray]):
    """The features that the base has of a round, by name. Each is fetched when it is asked for."""

    def __init__(
        self, round: Round, collection: Collection, observation: Observation | None, added: Columns
    ) -> None:
        self._round, self._collection, self._added = round, collection, added
        self._table = observation.known if observation else None
        self._ideal, owner = observation is None, round.network.names.owner
        self.size = round.network.size if self._ideal else len(owner)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._collection.needs and name != "head":
            raise ValueError(f"the base has no feature {name!r}. Use one of the records' features")
        if name in self._added:
            return self._added[name][: self.size].copy()
        values = np.full(self.size, np.nan)
        if self._table is None:
            exact = np.empty(self.size, RECORD)
            spreads, totals = np.empty(self.size, SPREAD), zeros(1, ROUND)
            self._table = exact[
                : record_exactly(self._round.tables, spreads, exact, totals, 0, 0, 0)
            ]
        if name not in self._collection.uncollected:
            values[self._table["node"] if self._ideal else slice(None)] = self._table[name]
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(["head", *self._collection.needs]))

    def __len__(self) -> int:
        return len(list(iter(self)))
