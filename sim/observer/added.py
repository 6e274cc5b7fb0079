"""The values of added features in each round: as they were, and as the base came to know them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wsnlab.sim.observer.collection import Collection
from wsnlab.sim.observer.ideal import RECORD, ROUND, SPREAD, record_exactly
from wsnlab.sim.observer.observation import Observation
from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.records.blocks import TRUE
from wsnlab.sim.records.feature import Feature
from wsnlab.sim.round.plugins import blaming
from wsnlab.sim.round.state import Round


class AddedFeatures:
    """After `observe`, `values` has a row for each of `names`, and a column for each identity."""

    def __init__(self, collection: Collection, observation: Observation | None) -> None:
        self._observation, measured = observation, set(collection.measurements)
        self.names = [column.name for column in collection.added_columns]
        self._measured = {name for name, needs in collection.needs.items() if {*needs} <= measured}
        self._features = {feature: dict[str, Any]() for feature in collection.added}  # and memories

    def observe(self, round: Round) -> None:
        """Work out the values of a round that has ended."""
        size, owner, reported = round.network.size, round.network.names.owner, {}
        self.values = np.full((len(self.names), len(owner)), np.nan, np.float32)
        rows, observation = dict(zip(self.names, self.values, strict=True)), self._observation
        shipped, names = (
            observation.known if observation else None,
            len(owner) if observation else size,
        )
        for feature, memory in self._features.items():
            name, known_to = feature.name, feature.known_to
            if known_to != "base":
                exact = _asked(feature, "measure", size, round)
                rows.get(TRUE + name, rows[name])[:size] = exact
            if name not in self._measured:
                continue
            if known_to == "base":
                shipped = _exactly(round) if shipped is None else shipped
                used = {
                    k: (rows[k][:names] if k in rows else shipped[k]).copy() for k in feature.uses
                }
                rows[name][:names] = _asked(feature, "derive", names, used, memory)
            elif observation:
                if known_to not in reported:
                    reported[known_to] = REPORTED[known_to](round, observation)
                arrived, false = reported[known_to]
                if false is not None and type(feature).claim is not Feature.claim:
                    exact = np.where(false, _asked(feature, "claim", size, round), exact)
                np.copyto(rows[name], exact[owner], where=arrived)
        self.values[np.isinf(self.values)] = np.nan  # a ratio of nothing


def _exactly(round: Round) -> np.ndarray:
    """The ideal observer's records, with a row for each node. That of a dead one holds zeros."""
    size = round.network.size
    living, by_node, spreads = np.empty(size, RECORD), zeros(size, RECORD), np.empty(size, SPREAD)
    living = living[: record_exactly(round.tables, spreads, living, zeros(1, ROUND), 0, 0, 0)]
    if len(living) == size:
        return living
    by_node[living["node"]] = living
    return by_node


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
