"""Which broadcasts each node hears, without comparing every node with every sender."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from wsnlab.sim.dice import Dice, by_run

MOST_PAIRS = 60_000  # a matrix of listeners by signals that stays in the processor's cache
TIE = 1e-8  # square metres: of two equal signals the earlier wins, whatever the rounding
RIVALS = 12  # signals kept as a tile's candidates, so that losing the strongest leaves a choice


@dataclass(slots=True)
class Signals:
    """Broadcasts. One is heard where squared distance times `stretch` is within reach."""

    sender: np.ndarray
    place: np.ndarray  # x + iy
    stretch: np.ndarray
    copies: np.ndarray

    def take(self, rows: slice | np.ndarray) -> Signals:
        return Signals(self.sender[rows], self.place[rows], self.stretch[rows], self.copies[rows])


@dataclass(slots=True)
class Heard:
    """For each node: its strongest signal, and all that it heard. It never hears itself."""

    strongest: np.ndarray  # a row of the signals; has a meaning only where `signals` > 0
    seems: np.ndarray  # how far away that sender seems, in square metres
    signals: np.ndarray
    copies: np.ndarray

    @classmethod
    def nothing(cls, size: int) -> Heard:
        return cls(np.zeros(size, int), np.full(size, np.inf), np.zeros(size), np.zeros(size))

    @classmethod
    def joined(cls, parts: list[Heard], order: np.ndarray | slice = slice(None)) -> Heard:
        columns = ([getattr(part, name) for part in parts] for name in cls.__slots__)
        return cls(*(np.concatenate(column)[order] for column in columns))


class Air:
    """What lies between the nodes. Each run has its own."""

    def __init__(self, place: np.ndarray, run_size: int, fading: np.ndarray | None) -> None:
        self.run_size = run_size
        self.tiles = [
            Tile(np.arange(run_size), place[run], None if fading is None else fading[run])
            for run in np.arange(len(place)).reshape(-1, run_size)
        ]

    def listen(
        self,
        signals: Signals,
        metres: float,
        reception: np.ndarray | None = None,
        dice: Dice | None = None,
    ) -> Heard:
        """What each node hears within `metres`, given its chance of `reception`."""
        size, order = self.run_size, np.arange(len(signals.sender))
        conditions: list[tuple[Any, ...]] = [()] * len(self.tiles)
        if reception is not None and dice:
            chances = reception.reshape(-1, size)
            for run in np.flatnonzero(chances.min(axis=1) < 1).tolist():
                conditions[run] = chances[run], dice.generators[run]
        if len(self.tiles) == 1:
            return self.tiles[0].listen(signals, metres, *conditions[0])
        parts, local = (
            [Heard.nothing(size)] * len(self.tiles),
            replace(signals, sender=signals.sender % size),
        )
        for run, rows, _ in by_run(signals.sender, size):
            parts[run] = heard = self.tiles[run].listen(local.take(rows), metres, *conditions[run])
            heard.strongest = order[rows][heard.strongest]
        return Heard.joined(parts)


class Tile:
    """Nodes that stand together, in order. A tile too large for one matrix asks its two halves."""

    def __init__(self, nodes: np.ndarray, place: np.ndarray, fading: np.ndarray | None) -> None:
        self.nodes, self.place, self.fading = nodes, place, fading

    @cached_property
    def _box(self) -> tuple[complex, float, float]:
        """The centre, half the width and half the height."""
        x, y = self.place[self.nodes].real, self.place[self.nodes].imag
        return complex(x.max() + x.min(), y.max() + y.min()) / 2, np.ptp(x) / 2, np.ptp(y) / 2

    @cached_property
    def _halves(self) -> list[Tile]:
        _, width, height = self._box
        along = (self.place.real if width > height else self.place.imag)[self.nodes]
        halves = np.array_split(self.nodes[along.argsort(kind="stable")], 2)
        return [Tile(np.sort(half), self.place, self.fading) for half in halves]

    @cached_property
    def _unsplit(self) -> np.ndarray:
        """Where each of this tile's nodes is among its halves' nodes."""
        return np.concatenate([half.nodes for half in self._halves]).argsort()

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.arange(len(self.nodes))

    @cached_property
    def _terms(self) -> np.ndarray:
        offset = self.place[self.nodes] - self._box[0]
        x, y = offset.real, offset.imag
        terms = np.column_stack([-2 * x, -2 * y, np.ones(len(x)), x * x + y * y])
        return terms if self.fading is None else terms * self.fading[self.nodes, None]

    def listen(
        self,
        signals: Signals,
        metres: float,
        reception: np.ndarray | None = None,
        rng: np.random.Generator | None = None,
    ) -> Heard:
        """What each node of this tile hears within `metres`, given its chance of `reception`."""
        size = len(self.nodes)
        if not len(signals.sender):
            return Heard.nothing(size)
        if size * len(signals.sender) <= MOST_PAIRS or size <= 16:
            return self._compare(signals, metres, reception, rng)
        parts = [half._sift(signals, metres, reception, rng) for half in self._halves]
        return Heard.joined(parts, self._unsplit)

    def _sift(
        self,
        signals: Signals,
        metres: float,
        reception: np.ndarray | None,
        rng: np.random.Generator | None,
    ) -> Heard:
        """Leave out what no node here hears, and only count what all hear but none would choose."""
        centre, width, height = self._box
        offset = signals.place - centre
        dx, dy = np.abs(offset.real), np.abs(offset.imag)
        near = (np.maximum(dx - width, 0) ** 2 + np.maximum(dy - height, 0) ** 2) * signals.stretch
        far = ((dx + width) ** 2 + (dy + height) ** 2) * signals.stretch
        fading = np.ones(1) if self.fading is None else self.fading[self.nodes]
        rival = min(1 if reception is None else RIVALS, len(far) - 1)
        outshone = near > np.partition(far, rival)[rival] + 1e-3
        background = outshone & (far * fading.max() < metres**2 * (1 - 1e-9))
        rows = ((near * fading.min() <= metres**2 * (1 + 1e-9)) & ~background).nonzero()[0]
        heard = self.listen(signals.take(rows), metres, reception, rng)
        if len(rows):
            heard.strongest = rows[heard.strongest]
        if count := np.count_nonzero(background):
            found = np.full(len(self.nodes), count)
            if reception is not None and rng is not None:
                found = rng.binomial(count, reception[self.nodes]) * (heard.signals > 0)
            heard.signals += found
            heard.copies += np.rint(found * signals.copies[background].mean())
        return heard

    def _compare(
        self,
        signals: Signals,
        metres: float,
        reception: np.ndarray | None,
        rng: np.random.Generator | None,
    ) -> Heard:
        # |a - b|² = |a|² - 2ab + |b|², for all pairs in one matrix product.
        count = len(signals.sender)
        each, offset = np.arange(count), signals.place - self._box[0]
        terms = np.empty((4, count))
        terms[0], terms[1], terms[3] = offset.real, offset.imag, 1
        terms[2] = (offset * offset.conj()).real + each * TIE
        terms *= signals.stretch
        seems = self._terms.dot(terms)
        if len(self.nodes) == len(self.place):
            seems[signals.sender, each] = np.inf
        else:
            row = np.minimum(self.nodes.searchsorted(signals.sender), len(self.nodes) - 1)
            own = self.nodes[row] == signals.sender
            seems[row[own], each[own]] = np.inf
        if reception is not None and rng is not None:
            luck = rng.random(seems.shape, np.float32)
            np.putmask(seems, luck >= reception[self.nodes, None].astype(np.float32), np.inf)
        strongest = seems.argmin(axis=1)
        nearest = seems[self._rows, strongest]
        terms[2] = signals.copies
        terms[3] = 1
        copies, heard = terms[2:].dot(np.less_equal(seems, metres**2 + count * TIE, out=seems).T)
        return Heard(strongest, nearest, heard, copies)
